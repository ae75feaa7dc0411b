about: Splice junctions in DNA, as binary features
credit: Statlog; LIBSVM data (C.-C. Chang and C.-J. Lin)
shape: {train: 2000, test: 1186, features: 180, classes: 3}
reader: libsvm
files:
  - url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multiclass/dna.scale
    path: libsvm/multiclass/dna.scale
  - url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multiclass/dna.scale.t
    path: libsvm/multiclass/dna.scale.t
