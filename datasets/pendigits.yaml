about: Pen strokes of digits; the test writers are new
credit: E. Alpaydin and F. Alimoglu; UCI Machine Learning Repository and OpenML; CC BY 4.0
shape: {train: 7494, test: 3498, features: 16, classes: 10}
reader: arff
files:
  - openml: 32
    path: openml/32/pendigits.arff
    md5: 6e472ab352f3f62cc4087dc78eda8d3d
