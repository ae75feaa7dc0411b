about: Whether a census respondent earns over $50,000
credit: B. Becker and R. Kohavi; UCI Machine Learning Repository; OpenML 1590
shape: {train: 48842, features: 14, classes: 2}
reader: openml
options: {target: class}
files:
  - openml: 1590
    path: openml/1590/adult.arff
