about: Good and bad credit risks in Germany
credit: H. Hofmann; UCI Machine Learning Repository; OpenML 31
shape: {train: 1000, features: 20, classes: 2}
reader: openml
options: {target: class}
files:
  - openml: 31
    path: openml/31/credit-g.arff
