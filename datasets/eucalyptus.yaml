about: The use of eucalyptus seedlots for soil conservation
credit: B. Bulloch; Weka's agricultural data sets; OpenML 188
shape: {train: 736, features: 19, classes: 5}
reader: openml
options: {target: Utility}
files:
  - openml: 188
    path: openml/188/eucalyptus.arff
