about: Diabetes among Pima women
credit: National Institute of Diabetes and Digestive and Kidney Diseases; V. Sigillito; OpenML 37
shape: {train: 768, features: 8, classes: 2}
reader: openml
options: {target: class}
files:
  - openml: 37
    path: openml/37/diabetes.arff
