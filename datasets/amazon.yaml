about: Whether an employee's request for access is granted
credit: Amazon's Employee Access Challenge, Kaggle, 2013; OpenML 4135
shape: {train: 32769, features: 9, classes: 2}
reader: openml
options: {target: target}
files:
  - openml: 4135
    path: openml/4135/Amazon_employee_access.arff
