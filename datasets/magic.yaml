about: Gamma rays and hadrons in a Cherenkov telescope
credit: R. K. Bock and P. Savicky; UCI Machine Learning Repository; OpenML 1120
shape: {train: 19020, features: 10, classes: 2}
reader: openml
options: {target: 'class:', drop: [ID]}  # the rows are sorted by class, so ID gives it away
files:
  - openml: 1120
    path: openml/1120/MagicTelescope.arff
