about: Capital letters in distorted fonts
credit: D. Slate; UCI Machine Learning Repository; CC BY 4.0
shape: {train: 15000, test: 5000, features: 16, classes: 26}
reader: table
options: {label: 0}
files:
  - url: https://archive.ics.uci.edu/ml/machine-learning-databases/letter-recognition/letter-recognition.data
    path: uci/letter/letter-recognition.data
