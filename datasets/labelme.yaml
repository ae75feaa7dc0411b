about: Scenes as VGG features, labelled by a crowd
credit: F. Rodrigues and F. Pereira, 2018, and their crowd workers; features by F. Mena
shape: {train: 1000, test: 1188, features: 512, classes: 8}
reader: labelme
recorded: true
files:
  - url: https://raw.githubusercontent.com/fmenat/PyLearningCrowds/0edf617d0357a43b48dc53f10f4181ec0163d4db/data/LabelMe/LabelMe_VGG_avg_train.npy
    path: crowds/labelme/LabelMe_VGG_avg_train.npy
    md5: d93a5b059a6b5d588855dfc0c47860f0
  - url: https://raw.githubusercontent.com/fmenat/PyLearningCrowds/0edf617d0357a43b48dc53f10f4181ec0163d4db/data/LabelMe/LabelMe_VGG_avg_test.npy
    path: crowds/labelme/LabelMe_VGG_avg_test.npy
    md5: 569293366c68aac4b7feb5a8355210a7
  - url: https://raw.githubusercontent.com/fmenat/PyLearningCrowds/0edf617d0357a43b48dc53f10f4181ec0163d4db/data/LabelMe/LabelMe_Z_train.txt
    path: crowds/labelme/LabelMe_Z_train.txt
    md5: bc07f0b08790fa7e4e6c417eb7d0bdf3
  - url: https://raw.githubusercontent.com/fmenat/PyLearningCrowds/0edf617d0357a43b48dc53f10f4181ec0163d4db/data/LabelMe/LabelMe_Z_test.txt
    path: crowds/labelme/LabelMe_Z_test.txt
    md5: 88626996d1ce26b037d7e6e6ad21f8e6
  - url: https://raw.githubusercontent.com/fmenat/PyLearningCrowds/0edf617d0357a43b48dc53f10f4181ec0163d4db/data/LabelMe/answers.txt
    path: crowds/labelme/answers.txt
    md5: afe2e6c1535b4a216e9f01d9330ce60f
