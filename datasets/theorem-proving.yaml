about: Which heuristic proves a theorem fastest
credit: J. Bridge, S. Holden and L. Paulson; UCI Machine Learning Repository; OpenML 1475
shape: {train: 6118, features: 51, classes: 6}
reader: openml
options: {target: Class}
files:
  - openml: 1475
    path: openml/1475/first-order-theorem-proving.arff
