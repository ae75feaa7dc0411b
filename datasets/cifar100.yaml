about: Photographs of 100 kinds of thing, 32 by 32 pixels
credit: A. Krizhevsky, Learning Multiple Layers of Features from Tiny Images, 2009
shape: {train: 50000, test: 10000, features: 3072, classes: 100}
reader: cifar
files:
  - url: https://www.cs.toronto.edu/~kriz/cifar-100-python.tar.gz
    path: cifar100/cifar-100-python.tar.gz
    md5: eb9058c3a382ffc7106e4002c42a8d85
