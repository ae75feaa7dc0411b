about: Soil types in Landsat images
credit: A. Srinivasan; UCI Machine Learning Repository; CC BY 4.0
shape: {train: 4435, test: 2000, features: 36, classes: 6}
reader: table
options: {separator: '\s+'}
files:
  - url: https://archive.ics.uci.edu/ml/machine-learning-databases/statlog/satimage/sat.trn
    path: uci/satimage/sat.trn
  - url: https://archive.ics.uci.edu/ml/machine-learning-databases/statlog/satimage/sat.tst
    path: uci/satimage/sat.tst
