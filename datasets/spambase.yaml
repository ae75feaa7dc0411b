about: Whether an e-mail is spam
credit: M. Hopkins, E. Reeber, G. Forman and J. Suermondt; UCI Machine Learning Repository; OpenML 44
shape: {train: 4601, features: 57, classes: 2}
reader: openml
options: {target: class}
files:
  - openml: 44
    path: openml/44/spambase.arff
