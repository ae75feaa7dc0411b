from .adaboost_mh import AdaBoostMH as AdaBoostMH
from .class_weighted import ClassWeightedBoost as ClassWeightedBoost
from .images import ImageFiles as ImageFiles
from .martiboost import MartiBoost as MartiBoost
from .plain_ensemble import PlainEnsemble as PlainEnsemble
from .samme import SAMME as SAMME
from .sample_weighted import SampleWeightedBoost as SampleWeightedBoost
from .softmax import SoftmaxBoost as SoftmaxBoost
