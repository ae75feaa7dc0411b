about: Clusters on a hypercube, among 480 useless features
credit: I. Guyon; UCI Machine Learning Repository; CC BY 4.0
shape: {train: 2000, test: 600, features: 500, classes: 2}
reader: table-and-labels
files:
  - url: https://archive.ics.uci.edu/ml/machine-learning-databases/madelon/MADELON/madelon_train.data
    path: uci/madelon/madelon_train.data
  - url: https://archive.ics.uci.edu/ml/machine-learning-databases/madelon/MADELON/madelon_train.labels
    path: uci/madelon/madelon_train.labels
  - url: https://archive.ics.uci.edu/ml/machine-learning-databases/madelon/MADELON/madelon_valid.data
    path: uci/madelon/madelon_valid.data
  - url: https://archive.ics.uci.edu/ml/machine-learning-databases/madelon/madelon_valid.labels
    path: uci/madelon/madelon_valid.labels
