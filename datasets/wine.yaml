about: Chemistry of wines from three cultivars
credit: M. Forina and others; ships with scikit-learn
shape: {train: 178, features: 13, classes: 3}
reader: scikit-learn
options: {name: wine}
