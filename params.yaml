# `dvc repro` runs the profile named here. docs/profiles.md describes every key.
profile: quick

profiles:
  quick:
    about: Six boosters on small data sets that need no download.
    datasets: [iris, wine, breast-cancer, digits, madelon-style]
    noise: [0, 0.2]
    seeds: 3
    boosters:
      samme: {n_estimators: 100}
      adaboost-mh: {n_estimators: 100}
      sm-boost: {n_estimators: 100}
      class-weighted: {epochs: 8, batch_size: 64}
      sample-weighted: {epochs: 8, batch_size: 64}
      plain-ensemble: {epochs: 8, batch_size: 64}

  trees:
    about: The soft-max boosting study's eight data sets, with tree depths chosen on validation rows.
    datasets: [dna, letter, pendigits, satimage, segment, splice, vowel, mnist]
    noise: [0, 0.2]
    seeds: {default: 3, mnist: 1}
    rounds: 1000
    boosters:
      samme: {grid: {max_depth: [3, 6, 12, auto]}}
      adaboost-mh: {grid: {max_depth: [3, 6, 12, auto]}}
      sm-boost: {grid: {max_depth: [3, 6, 12, auto]}}

  mnist:
    about: Four rounds of an MLP on MNIST, with class weights, sample weights and neither.
    datasets: [mnist]
    seeds: 1
    rounds: 4
    boosters:
      class-weighted: {estimator: mlp, epochs: 20}
      sample-weighted: {estimator: mlp, epochs: 20}
      plain-ensemble: {estimator: mlp, epochs: 20}

  madelon:
    about: 200 random problems in the manner of Madelon, each with its own share of wrong labels.
    datasets: [random-problem:1-200]
    noise: [{between: [0, 0.3]}]
    seeds: 1
    rounds: 500
    boosters: [samme, adaboost-mh, sm-boost]

  long-servedio:
    about: Long and Servedio's problem, built so that a little label noise defeats convex boosters.
    datasets: [long-servedio]
    noise: [0, 0.1]
    seeds: 10
    rounds: 100
    boosters:
      samme: {max_depth: 1}
      adaboost-mh: {max_depth: 1}
      martiboost: {max_depth: 1}
      sm-boost: {grid: {max_depth: [1, 2, 3]}}
      samme-tuned: {booster: samme, grid: {max_depth: [1, 2, 3]}}

  noise-sweep:
    about: Error as the share of wrong labels grows from 0 to 40%, for two kinds of noise.
    datasets: [dna, pendigits, satimage, segment, splice, vowel]
    noise:
      - {kind: symmetric, rate: [0, 0.1, 0.2, 0.3, 0.4]}
      - {kind: pair, rate: [0.2, 0.4]}
    seeds: 3
    rounds: 1000
    boosters: [samme, adaboost-mh, sm-boost]

  costs:
    about: Uneven costs, with sm-boost trained on them and, beside it, on 0/1 costs.
    datasets: [satimage, dna]
    seeds: 5
    rounds: 1000
    costs:  # true class: {predicted class: cost}; any other mistake costs 1
      satimage: {4: {1: 10, 2: 10, 3: 10, 5: 10, 7: 10}}  # missing damp grey soil
      dna: [[0, 1, 10], [1, 0, 10], [1, 1, 0]]  # missing a junction
    boosters:
      sm-boost:
      sm-boost-0-1: {booster: sm-boost, costs: null}
      samme:
