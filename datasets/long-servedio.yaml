about: A generated problem on which label noise defeats convex boosters
credit: P. Long and R. Servedio
shape: {train: 4000, test: 10000, features: 21, classes: 2}
reader: long-servedio
options: {train: 4000, test: 10000}
