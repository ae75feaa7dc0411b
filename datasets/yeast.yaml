about: Where in a yeast cell a protein is found
credit: K. Nakai and P. Horton; UCI Machine Learning Repository; OpenML 181
shape: {train: 1484, features: 8, classes: 10}
reader: openml
options: {target: class_protein_localization}
files:
  - openml: 181
    path: openml/181/yeast.arff
