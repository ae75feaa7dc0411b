about: Photographs of 10 kinds of thing, 32 by 32 pixels
credit: A. Krizhevsky, Learning Multiple Layers of Features from Tiny Images, 2009
shape: {train: 50000, test: 10000, features: 3072, classes: 10}
reader: cifar
files:
  - url: https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz
    path: cifar10/cifar-10-python.tar.gz
    md5: c58f30108f718f92721af3b95e74349a
