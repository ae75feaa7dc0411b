about: Whether a chemical is readily biodegradable
credit: K. Mansouri, T. Ringsted, D. Ballabio, R. Todeschini and V. Consonni; UCI Machine Learning Repository; OpenML 1494
shape: {train: 1055, features: 41, classes: 2}
reader: openml
options: {target: Class}
files:
  - openml: 1494
    path: openml/1494/qsar-biodeg.arff
