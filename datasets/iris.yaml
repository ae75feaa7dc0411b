about: Three species of iris
credit: R. A. Fisher; ships with scikit-learn
shape: {train: 150, features: 4, classes: 3}
reader: scikit-learn
options: {name: iris}
