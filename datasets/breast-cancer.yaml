about: Cell nuclei of breast masses
credit: W. Wolberg, W. N. Street and O. Mangasarian; ships with scikit-learn
shape: {train: 569, features: 30, classes: 2}
reader: scikit-learn
options: {name: breast_cancer}
