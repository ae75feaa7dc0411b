about: A tenth of CIFAR-100
credit: A. Krizhevsky, Learning Multiple Layers of Features from Tiny Images, 2009
shape: {train: 5000, test: 1000, features: 3072, classes: 100}
reader: cifar
options: {per_class: [50, 10]}
files:
  - url: https://www.cs.toronto.edu/~kriz/cifar-100-python.tar.gz
    path: cifar100-sample/cifar-100-python.tar.gz  # a mirror may hold the tenth alone
    md5: eb9058c3a382ffc7106e4002c42a8d85
