"""AdaBoost.MH: R. Schapire and Y. Singer, Improved boosting algorithms using confidence-rated
predictions, 1999."""

import math
from typing import ClassVar

import numpy as np

from boostzoo.base import NoBetterThanChance, Round, parameters
from boostzoo.rules import Rule, one_of
from boostzoo.runtime.arrays import Array, cast, dot, namespace, on_host, to_device_of
from boostzoo.tree_booster import TreeBooster, TreeTask

_LEAST_ERROR = 1e-12
_FLOOR = 1e-60  # keeps weights clear of zero, and of the slow numbers just above it


@parameters
class AdaBoostMH(TreeBooster):
    """AdaBoost on every (row, label) pair. `history_` has `edge` and `normaliser`.

    Parameters
    ----------
    confidence_rated : leaves give half their log odds, rather than -1 or 1.
    initial_weights : "balanced" puts half the weight on the true labels; "uniform" is the paper's.

    The others are those of `TreeBooster`.
    """

    confidence_rated: bool = False
    initial_weights: str = "balanced"

    takes_tensors = True
    rules: ClassVar[dict[str, Rule]] = TreeBooster.rules | {
        "confidence_rated": one_of(False, True),
        "initial_weights": one_of("balanced", "uniform"),
    }

    def start(self, task: TreeTask) -> Array:
        """The state is W * Y: each pair's weight, with the sign of the vote it wants."""
        signed = np.full((len(task.y), task.n_classes), -1.0)
        true_weight = task.n_classes - 1 if self.initial_weights == "balanced" else 1
        signed[np.arange(len(task.y)), on_host(task.y)] = true_weight
        signed *= on_host(task.weights)[:, None]
        return to_device_of(task.y, signed / np.abs(signed).sum())

    def boost(self, task: TreeTask, signed: Array, seed: int) -> Round:
        smoothing = 1 / math.prod(signed.shape) if self.confidence_rated else None
        tree = task.learner.fit_signs(signed, seed, smoothing)
        h = tree.predict(task.X)
        edge = dot(signed, namespace(h).sign(h))
        if edge <= _LEAST_ERROR:
            raise NoBetterThanChance
        error = max((1 - edge) / 2, _LEAST_ERROR)
        vote = self.learning_rate * (1 if smoothing else math.log((1 - error) / error) / 2)
        normaliser = _reweigh(signed, h, vote)
        flawless = not smoothing and error == _LEAST_ERROR and (signed * h > 0).all()
        last = "a learner fitted every training row" if flawless else None
        return Round(tree, vote, {"edge": edge, "normaliser": normaliser}, last)

    def weigh_rows(self, task: TreeTask, signed: Array) -> Array:
        return abs(signed).sum(axis=1)


def _reweigh(signed: Array, h: Array, vote: float) -> float:
    """W *= exp(-vote * Y * h), in place. Returns the sum that it then divides by."""
    xp = namespace(signed)
    Y = 2 * (signed > 0).view(xp.int8) - 1
    W = xp.abs(signed, out=signed)
    W *= xp.exp((cast(Y * h, "float32") * -vote).clip(-80, 80))
    normaliser = float(W.sum())
    W *= 1 / normaliser
    W += _FLOOR
    W *= Y
    return normaliser
