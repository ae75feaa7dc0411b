about: English vowels; the test speakers are new
credit: D. Deterding, M. Niranjan and T. Robinson; UCI Machine Learning Repository; CC BY 4.0
shape: {train: 528, test: 462, features: 10, classes: 11}
reader: table
options: {separator: '\s+', test_flag: 0, drop: [1, 2]}  # speaker and sex are not features
files:
  - url: https://archive.ics.uci.edu/ml/machine-learning-databases/undocumented/connectionist-bench/vowel/vowel-context.data
    path: uci/vowel/vowel-context.data
