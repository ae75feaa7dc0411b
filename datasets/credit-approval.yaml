about: Whether a credit card application is approved
credit: Submitted by J. R. Quinlan; UCI Machine Learning Repository; OpenML 29
shape: {train: 690, features: 15, classes: 2}
reader: openml
options: {target: class}
files:
  - openml: 29
    path: openml/29/credit-approval.arff
