about: Handwritten digits, 8 by 8 pixels
credit: E. Alpaydin and C. Kaynak; ships with scikit-learn
shape: {train: 1797, features: 64, classes: 10}
reader: scikit-learn
options: {name: digits}
