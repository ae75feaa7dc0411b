about: Whether a bank's client takes a term deposit
credit: S. Moro, R. Laureano and P. Cortez; UCI Machine Learning Repository; OpenML 1461
shape: {train: 45211, features: 16, classes: 2}
reader: openml
options: {target: Class}
files:
  - openml: 1461
    path: openml/1461/bank-marketing.arff
