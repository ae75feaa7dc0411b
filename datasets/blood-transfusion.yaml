about: Whether a donor gives blood again
credit: I-C. Yeh; UCI Machine Learning Repository; OpenML 1464
shape: {train: 748, features: 4, classes: 2}
reader: openml
options: {target: Class}
files:
  - openml: 1464
    path: openml/1464/blood-transfusion-service-center.arff
