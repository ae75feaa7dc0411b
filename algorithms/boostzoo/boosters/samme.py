"""SAMME: J. Zhu, H. Zou, S. Rosset and T. Hastie, Multi-class AdaBoost, 2009."""

import numpy as np
from array_api_compat import array_namespace

from boostzoo.base import Round
from boostzoo.boosters.reweighting import reweigh, samme_vote
from boostzoo.runtime.arrays import Array
from boostzoo.tree_booster import TreeBooster, TreeTask


class SAMME(TreeBooster):
    """Multi-class AdaBoost. Parameters are those of `TreeBooster`; `history_` has `error`."""

    takes_tensors = True

    def start(self, task: TreeTask) -> Array:
        return array_namespace(task.y).asarray(task.weights, copy=True)

    def boost(self, task: TreeTask, weights: Array, seed: int) -> Round:
        tree = task.learner.fit_classes(task.y, weights, seed)
        wrong = task.learner.predict(tree) != task.y
        error = float((weights * wrong).sum() / weights.sum())
        if error == 0:
            # The formula's vote is infinite. Like scikit-learn, give it 1.
            return Round(tree, 1.0, {"error": error}, last="a learner fitted every training row")
        vote = self.learning_rate * samme_vote(error, task.n_classes)
        reweigh(weights, wrong, vote)
        return Round(tree, vote, {"error": error})

    def decide(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """The paper's coding: a vote counts 1 for its class and -1/(K-1) for each other."""
        n_classes = scores.shape[1]
        return (n_classes * scores / votes.sum() - 1) / (n_classes - 1)
