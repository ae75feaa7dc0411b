about: ImageNet (ILSVRC 2012), from a folder of yours
credit: The ImageNet project; for non-commercial research and education, and images belong to their owners
shape: {train: 1306167, test: 25000, features: 150528, classes: 1000}  # train has half of val
reader: images
options: {size: 224, halve_test: true}
path: $BOOSTBENCH_IMAGENET
how_to_get: >-
  ImageNet needs registration at https://image-net.org. From its ILSVRC 2012 page, put
  ILSVRC2012_img_train.tar, ILSVRC2012_img_val.tar and ILSVRC2012_devkit_t12.tar.gz in one folder,
  as they are, and set BOOSTBENCH_IMAGENET to that folder. Folders train/CLASS/ and val/CLASS/ work too.
