about: Regions of outdoor photographs
credit: Vision Group, University of Massachusetts; UCI Machine Learning Repository; CC BY 4.0
shape: {train: 210, test: 2100, features: 19, classes: 7}
reader: table
options: {label: 0, skip_lines: 5}
files:
  - url: https://archive.ics.uci.edu/ml/machine-learning-databases/image/segmentation.data
    path: uci/segment/segmentation.data
  - url: https://archive.ics.uci.edu/ml/machine-learning-databases/image/segmentation.test
    path: uci/segment/segmentation.test
