about: Whether White can win a chess ending
credit: A. Shapiro; UCI Machine Learning Repository; OpenML 3
shape: {train: 3196, features: 36, classes: 2}
reader: openml
options: {target: class}
files:
  - openml: 3
    path: openml/3/kr-vs-kp.arff
