# `dvc repro` runs the profile named here. docs/profiles.md describes every key.
profile: quick

profiles:
  quick:
    about: Seven boosters on small data sets that need no download.
    datasets: [iris, wine, breast-cancer, digits, madelon-style]
    noise: [0, 0.2]
    seeds: 3
    boosters:
      noise-aware: {n_estimators: 100}
      samme: {n_estimators: 100}
      adaboost-mh: {n_estimators: 100}
      sm-boost: {n_estimators: 100}
      class-weighted: {epochs: 8, batch_size: 64}
      sample-weighted: {epochs: 8, batch_size: 64}
      plain-ensemble: {epochs: 8, batch_size: 64}

  arena:
    about: Our boosters, today's libraries and two controls on real tables, with six kinds of label.
    datasets: [adult, amazon, bank-marketing, blood-transfusion, cmc, credit-approval, credit-g,
               diabetes, electricity, eucalyptus, kc1, kr-vs-kp, magic, phoneme, qsar-biodeg, sick,
               soybean, spambase, theorem-proving, yeast, labelme, music]
    split: {test_share: 0.35, most_train: 5000, most_test: 10000}
    noise: [0, 0.2, lopsided, {kind: lopsided, checked: 200}, {kind: instance, rate: 0.2}]
    noise_by_dataset: {labelme: recorded, music: recorded}
    seeds: 1
    boosters:
      noise-aware:
      samme:
      adaboost-mh:
      sm-boost:
      lightgbm:
      xgboost:
      catboost:
      sklearn-hgb:
      extra-trees:
      lightgbm-cleanlab:
      lightgbm-default:
      xgboost-default:
      # With 19 classes and 35 columns of categories, its 1,000 rounds take over ten minutes a cell.
      catboost-default: {by_dataset: {soybean: {n_estimators: 100}}}
      sklearn-hgb-default:
      linear:
      commonest-class:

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

  trees-small:
    about: The same without MNIST, which takes most of the time.
    datasets: [dna, letter, pendigits, satimage, segment, splice, vowel]
    noise: [0, 0.2]
    seeds: 3
    rounds: 1000
    boosters:
      samme: {grid: {max_depth: [3, 6, 12, auto]}}
      adaboost-mh: {grid: {max_depth: [3, 6, 12, auto]}}
      sm-boost: {grid: {max_depth: [3, 6, 12, auto]}}

  leaderboard:
    about: Every tree booster beside today's libraries, with clean labels and with 20% and 40% wrong.
    datasets: [dna, letter, pendigits, satimage, segment, splice, vowel, mnist]
    noise: [0, 0.2, 0.4]
    seeds: {default: 3, mnist: 1}
    exclude: [{dataset: mnist, noise: 0.4}, {dataset: mnist, booster: sklearn-adaboost}]
    boosters:
      noise-aware:
      samme: {n_estimators: 1000, grid: {max_depth: [3, 6, 12, auto]}}
      adaboost-mh: {n_estimators: 1000, grid: {max_depth: [3, 6, 12, auto]}}
      sm-boost: {n_estimators: 1000, grid: {max_depth: [3, 6, 12, auto]}}
      martiboost:
      lightgbm: {by_dataset: {mnist: {search: false}}}
      xgboost: {by_dataset: {mnist: {search: false}}}
      catboost: {by_dataset: {mnist: {search: false}}}
      sklearn-hgb: {by_dataset: {mnist: {search: false}}}
      sklearn-adaboost:
      extra-trees:

  mnist:
    about: Four MLPs on MNIST with the published settings, by class weights, sample weights and neither.
    datasets: [mnist]
    seeds: 1
    rounds: 4
    shared: {estimator: mlp, epochs: 120, learning_rate: 0.01, schedule: constant, validation_fraction: 0}
    boosters:
      class-weighted: {lam: 1, errors_on: training}
      sample-weighted:
      plain-ensemble:

  mnist-short:
    about: The same with our default recipe, in a sixth of the epochs.
    datasets: [mnist]
    seeds: 1
    rounds: 4
    shared: {estimator: mlp}
    boosters: [class-weighted, sample-weighted, plain-ensemble]

  cifar100:
    about: ResNet-56 and DenseNet-BC on CIFAR-100, with the published settings.
    datasets: [cifar100]
    seeds: 1
    rounds: 4
    shared: {epochs: 300, schedule: [150, 225], shift: 4, mirror: true, early_stopping: false}
    boosters:
      class-weighted: {estimator: resnet56}
      sample-weighted: {estimator: resnet56, errors: soft}
      plain-ensemble: {estimator: resnet56}
      class-weighted-densenet-bc-12: {booster: class-weighted, estimator: densenet-bc-12}
      plain-ensemble-densenet-bc-12: {booster: plain-ensemble, estimator: densenet-bc-12}

  cifar100-lambda:
    about: ResNet-56 on CIFAR-100 at the three published values of lambda.
    datasets: [cifar100]
    seeds: 1
    rounds: 4
    shared: {estimator: resnet56, epochs: 300, schedule: [150, 225], shift: 4, mirror: true,
             early_stopping: false}
    boosters:
      class-weighted: {lam: 0.7}
      lambda-0.5: {booster: class-weighted, lam: 0.5}
      lambda-0.1: {booster: class-weighted, lam: 0.1}
      plain-ensemble:

  cifar100-short:
    about: ResNet-56 on CIFAR-100 in a third of the published epochs.
    datasets: [cifar100]
    seeds: 1
    rounds: 4
    shared: {estimator: resnet56, epochs: 100, batch_size: 256, learning_rate: 0.3, weight_decay: 5e-4,
             label_smoothing: 0.1, shift: 4, mirror: true, cutout: 8, early_stopping: false}
    boosters:
      class-weighted: {errors: hard}
      sample-weighted: {errors: soft}
      plain-ensemble:

  cifar100-fast:
    about: A wide 14-layer ResNet on CIFAR-100, meant for five minutes a booster on one H200.
    datasets: [cifar100]
    seeds: 1
    rounds: 4
    shared: {estimator: wide, epochs: 40, batch_size: 256, learning_rate: 0.4, weight_decay: 5e-4,
             label_smoothing: 0.1, shift: 4, mirror: true, cutout: 12, predict_mirrored: true,
             validation_fraction: 0.05, early_stopping: false}
    boosters:
      class-weighted: {errors: hard}
      plain-ensemble:

  cifar100-frozen:
    about: The network study on CIFAR-100, with small heads on a frozen, pretrained backbone.
    datasets: [{path: cifar100, embed: timm/vit_small_patch14_dinov2.lvd142m, size: 126}]
    seeds: 3
    rounds: 4
    shared: {estimator: head, epochs: 8, batch_size: 256, weight_decay: 2e-3, early_stopping: false}
    boosters:
      plain-ensemble:
      class-weighted: {errors: soft, lam: 0.7}
      class-weighted-hard: {booster: class-weighted, errors: hard, lam: 0.7}
      lambda-0.5: {booster: class-weighted, errors: soft, lam: 0.5}
      lambda-0.1: {booster: class-weighted, errors: soft, lam: 0.1}
      sample-weighted: {errors: hard}
      sample-weighted-soft: {booster: sample-weighted, errors: soft}

  cifar-n:
    about: The labels that people gave CIFAR-100 and CIFAR-10, 40% of them wrong, on frozen features.
    datasets:
      - {path: cifar100n, embed: timm/vit_small_patch14_dinov2.lvd142m, size: 126}
      - {path: cifar10n-worst, embed: timm/vit_small_patch14_dinov2.lvd142m, size: 98}
    noise: [0, recorded]
    seeds: 1
    exclude: [{noise: 0, booster: noise-aware-nets-equal}, {noise: 0, booster: linear-cleanlab}]
    boosters:
      plain-ensemble: &head {estimator: head, epochs: 8, batch_size: 256, weight_decay: 5e-3}
      class-weighted: *head
      sample-weighted: *head
      noise-aware-nets: *head
      noise-aware-nets-equal: {<<: *head, booster: noise-aware-nets, class_shares: equal}
      class-weighted-defaults: {booster: class-weighted}
      class-weighted-unstopped: {booster: class-weighted, early_stopping: false}
      linear: &linear
        portfolio: [{C: 0.001}, {C: 0.003}, {C: 0.01}]
        by_dataset: {cifar10n-worst: {portfolio: [{C: 0.0001}, {C: 0.001}, {C: 0.01}]}}
      linear-cleanlab: *linear

  cifar-n-scratch:
    about: The same labels, with a wide 14-layer ResNet trained from scratch. For a GPU.
    datasets: [cifar100n, cifar10n-worst]
    noise: recorded
    seeds: 1
    rounds: 4
    shared: {estimator: wide, epochs: 40, batch_size: 256, learning_rate: 0.4, weight_decay: 5e-4,
             shift: 4, mirror: true, cutout: 12, predict_mirrored: true}
    boosters:
      plain-ensemble:
      class-weighted:
      sample-weighted:
      noise-aware-nets:
      noise-aware-nets-equal: {booster: noise-aware-nets, class_shares: equal}

  cifar100-cpu:
    about: A small CNN on the whole of CIFAR-100, briefly enough for a CPU.
    datasets: [cifar100]
    seeds: 1
    rounds: 4
    shared: {estimator: cnn, epochs: 5, mirror: true}
    boosters:
      class-weighted:
      class-weighted-hard: {booster: class-weighted, errors: hard}
      sample-weighted:
      plain-ensemble:

  cifar100-sample:
    about: One each of the two CIFAR networks on a tenth of CIFAR-100, to see that they learn.
    datasets: [cifar100-sample]
    seeds: 1
    rounds: 1
    shared: {batch_size: 32, learning_rate: 0.05}
    boosters:
      class-weighted: {estimator: resnet56, epochs: 10}
      plain-ensemble: {estimator: resnet56, epochs: 10}
      class-weighted-densenet-bc-12: {booster: class-weighted, estimator: densenet-bc-12, epochs: 2}

  imagenet:
    about: ResNet-50 on ImageNet with the published settings. Round 1 is torchvision's network.
    datasets: [imagenet]  # from the folder that BOOSTBENCH_IMAGENET names
    seeds: 1
    rounds: 4
    shared: {estimator: resnet50, pretrained: torchvision/resnet50.IMAGENET1K_V1, fine_tune: false,
             epochs: 90, batch_size: 256, schedule: [30, 60], crop: 0.08, mirror: true,
             early_stopping: false}
    boosters:
      class-weighted: {lam: 1}
      plain-ensemble:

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
      noise-aware: {n_estimators: 1000}
      samme-tuned: {booster: samme, grid: {max_depth: [1, 2, 3]}}

  noise-sweep:
    about: Error as the share of wrong labels grows from 0 to 40%, for two kinds of noise.
    datasets: [dna, pendigits, satimage, segment, splice, vowel]
    noise:
      - {kind: symmetric, rate: [0, 0.1, 0.2, 0.3, 0.4]}
      - {kind: pair, rate: [0.2, 0.4]}
    seeds: 3
    rounds: 1000
    boosters: [samme, adaboost-mh, sm-boost, noise-aware]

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
