about: Choice of contraceptive method in Indonesia
credit: T.-S. Lim; UCI Machine Learning Repository; OpenML 23
shape: {train: 1473, features: 9, classes: 3}
reader: openml
options: {target: Contraceptive_method_used}
files:
  - openml: 23
    path: openml/23/cmc.arff
