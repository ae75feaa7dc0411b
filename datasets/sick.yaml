about: Thyroid disease
credit: The Garavan Institute and J. R. Quinlan; UCI Machine Learning Repository; OpenML 38
shape: {train: 3772, features: 27, classes: 2}
reader: openml
options: {target: Class}
files:
  - openml: 38
    path: openml/38/sick.arff
