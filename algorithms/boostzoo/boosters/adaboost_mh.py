"""AdaBoost.MH: R. Schapire and Y. Singer, Improved boosting algorithms using confidence-rated
predictions, 1999."""

import math
from typing import ClassVar

import numpy as np
from array_api_compat import array_namespace

from boostzoo.base import NoBetterThanChance, Round, parameters
from boostzoo.rules import Rule, one_of
from boostzoo.runtime.arrays import Array, on_host
from boostzoo.tree_booster import TreeBooster, TreeTask
from boostzoo.trees.backend import Lookup

_LEAST_ERROR = 1e-12
_MOST_EXPONENT = 80  # that float32 can take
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
        """The state is W * Y: each pair's weight, with the sign of the vote it wants.

        With two classes the first label only mirrors the second, and is left out.
        """
        labels = np.arange(task.n_classes) if task.n_classes > 2 else np.array([1])
        true_weight = task.n_classes - 1 if self.initial_weights == "balanced" else 1
        signed = np.where(on_host(task.y)[:, None] == labels, true_weight, -1.0)
        signed *= on_host(task.weights)[:, None]
        return task.learner.backend.put(signed / np.abs(signed).sum())

    def boost(self, task: TreeTask, signed: Array, seed: int) -> Round:
        learner, backend = task.learner, task.learner.backend
        smoothing = 1 / math.prod(signed.shape) if self.confidence_rated else None
        tree = learner.fit_signs(signed, seed, smoothing)
        h = learner.outputs(tree)
        edge = backend.edge(signed, h)
        if edge <= _LEAST_ERROR:
            raise NoBetterThanChance
        error = max((1 - edge) / 2, _LEAST_ERROR)
        vote = self.learning_rate * (1 if smoothing else math.log((1 - error) / error) / 2)

        # W *= exp(-vote * Y * h), over the normaliser.
        xp = array_namespace(signed)
        exponents = -vote * xp.astype(h.values, xp.float32)
        factors = xp.exp(exponents.clip(-_MOST_EXPONENT, _MOST_EXPONENT))
        normaliser = backend.reweigh(signed, Lookup(factors, h.at), _FLOOR)
        signed *= 1 / normaliser

        last = None
        if not smoothing and error == _LEAST_ERROR and (signed * learner.predict(tree) > 0).all():
            last = "a learner fitted every training row"
        return Round(tree, vote, {"edge": edge, "normaliser": normaliser}, last)

    def weigh_rows(self, task: TreeTask, signed: Array) -> Array:
        return abs(signed).sum(axis=1)
