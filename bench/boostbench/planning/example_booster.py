"""A boostbench plugin: a file in plugins/ with one booster. The file's name is the booster's id."""

import math
from typing import ClassVar

import numpy as np

from boostzoo.base import NoBetterThanChance, Round, parameters
from boostzoo.rules import Rule, positive
from boostzoo.tree_booster import TreeBooster, TreeTask


@parameters  # writes the constructor, from the annotated defaults here and in TreeBooster
class ExampleBooster(TreeBooster):
    """AdaBoost with a cap on each row's weight, so that wrong labels cannot take over."""

    cap: float = 10.0  # times the weight that the row started with

    rules: ClassVar[dict[str, Rule]] = TreeBooster.rules | {"cap": positive()}

    def start(self, task: TreeTask) -> np.ndarray:
        """The state that rounds update. It is pickled, so that a killed fit can go on."""
        return task.weights.copy()

    def boost(self, task: TreeTask, weights: np.ndarray, seed: int) -> Round:
        """One round. Update the state in place, and draw any random numbers from `seed`."""
        tree = task.learner.fit_classes(task.y, weights, seed)
        wrong = tree.predict(task.X) != task.y
        error = max(weights[wrong].sum(), 1e-10)
        vote = self.learning_rate * math.log((1 - error) / error * (task.n_classes - 1))
        if vote <= 1e-10:
            raise NoBetterThanChance
        weights[wrong] *= math.exp(vote)
        np.minimum(weights / weights.sum(), self.cap * task.weights, out=weights)
        weights /= weights.sum()
        # The ensemble adds vote times the tree. The numbers in the record become curves.
        return Round(tree, vote, {"error": error})
