about: Nasal and oral vowels
credit: D. Van Cappel, Thomson-Sintra; the ELENA project; OpenML 1489
shape: {train: 5404, features: 5, classes: 2}
reader: openml
options: {target: Class}
files:
  - openml: 1489
    path: openml/1489/phoneme.arff
