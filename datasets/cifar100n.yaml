about: CIFAR-100, with one person's label for each training image
credit: A. Krizhevsky, 2009; labels by Wei, Zhu, Cheng, Liu, Niu and Liu, 2022, and their crowd workers (CC BY-NC 4.0)
shape: {train: 50000, test: 10000, features: 3072, classes: 100}
reader: cifar
options: {votes: [noisy_label]}
recorded: true
files:
  - url: https://www.cs.toronto.edu/~kriz/cifar-100-python.tar.gz
    path: cifar100/cifar-100-python.tar.gz
    md5: eb9058c3a382ffc7106e4002c42a8d85
  - url: https://raw.githubusercontent.com/UCSC-REAL/cifar-10-100n/49df7d8a69e355470c77c1c2f2424916325a394b/data/CIFAR-100_human.pt
    path: cifar-n/CIFAR-100_human.pt
    md5: a67b45c1d7992051865b5c755bd68bb1
