"""Boosters on trees and on neural networks, as scikit-learn classifiers."""

from boostzoo.adaboost_mh import AdaBoostMH
from boostzoo.class_weighted import ClassWeightedBoost
from boostzoo.martiboost import MartiBoost
from boostzoo.plain_ensemble import PlainEnsemble
from boostzoo.samme import SAMME
from boostzoo.sample_weighted import SampleWeightedBoost
from boostzoo.softmax import SoftmaxBoost

__all__ = [
    "SAMME",
    "AdaBoostMH",
    "ClassWeightedBoost",
    "MartiBoost",
    "PlainEnsemble",
    "SampleWeightedBoost",
    "SoftmaxBoost",
]
