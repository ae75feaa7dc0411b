about: CIFAR-10, with one of three people's labels, drawn by the seed
credit: A. Krizhevsky, 2009; labels by Wei, Zhu, Cheng, Liu, Niu and Liu, 2022, and their crowd workers (CC BY-NC 4.0)
shape: {train: 50000, test: 10000, features: 3072, classes: 10}
reader: cifar
options: {votes: [random_label1, random_label2, random_label3]}
recorded: true
files:
  - url: https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz
    path: cifar10/cifar-10-python.tar.gz
    md5: c58f30108f718f92721af3b95e74349a
  - url: https://raw.githubusercontent.com/UCSC-REAL/cifar-10-100n/49df7d8a69e355470c77c1c2f2424916325a394b/data/CIFAR-10_human.pt
    path: cifar-n/CIFAR-10_human.pt
    md5: 96644db5574813cae939af5f7f2a0aec
