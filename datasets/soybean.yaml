about: Diseases of soybeans
credit: R. Michalski and R. Chilausky; UCI Machine Learning Repository; OpenML 42
shape: {train: 683, features: 35, classes: 19}
reader: openml
options: {target: class}
files:
  - openml: 42
    path: openml/42/soybean.arff
