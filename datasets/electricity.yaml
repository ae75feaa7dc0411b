about: Whether the price of electricity in New South Wales rises
credit: M. Harries and J. Gama; OpenML 151
shape: {train: 45312, features: 8, classes: 2}
reader: openml
options: {target: class}
files:
  - openml: 151
    path: openml/151/electricity.arff
