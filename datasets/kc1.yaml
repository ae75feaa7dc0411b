about: Defects in software modules
credit: NASA's Metrics Data Program; PROMISE repository; OpenML 1067
shape: {train: 2109, features: 21, classes: 2}
reader: openml
options: {target: defects}
files:
  - openml: 1067
    path: openml/1067/kc1.arff
