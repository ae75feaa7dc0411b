about: Splice junctions in DNA, two classes
credit: Delve and UCI; LIBSVM data (C.-C. Chang and C.-J. Lin)
shape: {train: 1000, test: 2175, features: 60, classes: 2}
reader: libsvm
files:
  - url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/binary/splice
    path: libsvm/binary/splice
  - url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/binary/splice.t
    path: libsvm/binary/splice.t
