"""A tree whose leaves take a Newton step on the weighted log loss of a softmax."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boostzoo.runtime.arrays import Array
from boostzoo.runtime.compiled import kernel
from boostzoo.trees.backend import Backend, Entries, Lookup
from boostzoo.trees.criteria import Signs
from boostzoo.trees.nodes import FEATURE, LEFT
from boostzoo.trees.tree import Tree

UNIT = 1 / 63  # of a leaf's values, which are bytes: a thousand rounds of floats would not fit
_LONGEST = 2.0  # step; long ones would let a few early trees decide
_RIDGE = 0.6  # of a row's mean curvature; a fixed one would stall the fit as the loss falls
_KEPT = 0.7  # the chance that a row takes part
_MOST_ROWS = 150_000  # from more, each tree draws about this many
_SMALL = 0.3  # of the mean gradient; below this, rows are sampled in proportion and weigh more
_FLOOR = 1e-25  # keeps probabilities clear of zero, and of the slow numbers above it
_BOTH_SIDES = np.array([-1, 1])  # of a margin
_LUCKY_GAIN = 20.0  # about what the best of many useless splits gains


class Grown(NamedTuple):
    tree: Tree
    reached: Array  # the node at which each row stops
    gains: np.ndarray  # of each feature's splits, with little for those that luck could give


@dataclass
class NewtonLearner:
    """Fits trees to the rows of `codes`. With two classes they have one margin, the second's.

    Splits are scored on each class's gradient, down and up. A node's children then keep
    n / (n + shrinkage) of their difference from it, where it has n rows.
    """

    backend: Backend
    codes: Array
    n_categories: np.ndarray
    n_classes: int
    max_depth: int
    shrinkage: float
    category_smoothing: float = 1.0

    def __post_init__(self) -> None:
        criterion = Signs.for_classes(self.n_classes)
        self._grower = self.backend.grower(self.codes, self.n_categories, criterion)

    def fit(self, p: Array, y: Array, weights: Array, seed: int) -> Grown:
        """Rows of weight 0 take no part."""
        luck = np.random.default_rng(seed).random(len(y), np.float32)
        luck *= max(1, len(y) / _MOST_ROWS) / _KEPT
        sample = self.backend.sample(p, y, weights, self.backend.put(luck), _SMALL)
        entries = Entries(sample.rows, None, sample.gradient)
        splits = self._grower.grow(entries, self.max_depth, self.category_smoothing, seed).splits
        reached = self.backend.descend(splits, self.codes)
        sums = self.backend.sum_by_node(sample, p, reached, len(splits.nodes))
        ridge, gains = _RIDGE * sample.curvature + 1e-20, np.zeros(len(self.n_categories))
        steps = _steps(splits.nodes, *sums, float(self.shrinkage), ridge, gains)
        return Grown(Tree.of(splits, steps), reached, gains)

    def move(self, p: Array, tree: Tree, reached: Array, step: float) -> None:
        """p = softmax(log p + step * tree), in place."""
        factors = np.exp(
            tree.values * np.float32(step * (_BOTH_SIDES if self.n_classes == 2 else 1))
        )
        self.backend.tilt(p, Lookup(self.backend.put(factors), reached), _FLOOR)


@kernel(fastmath=True)
def _steps(
    nodes: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    counts: np.ndarray,
    shrinkage: float,
    ridge: float,
    gains: np.ndarray,
) -> np.ndarray:
    """Each node's step, from the leaves' sums. Each split adds to its feature's `gains`."""
    shape = gradient.shape
    for node in range(len(nodes) - 1, -1, -1):  # children come after their parent
        left = np.int64(nodes[node, LEFT])
        if left != node:
            counts[node] = counts[left] + counts[left + 1]
            for k in range(shape[1]):
                gradient[node, k] = gradient[left, k] + gradient[left + 1, k]
                curvature[node, k] = curvature[left, k] + curvature[left + 1, k]

    own, shrunk, values = gradient, curvature, np.empty(shape, np.int8)
    fall = np.zeros(len(nodes))  # in the loss, were the node a leaf
    for node in range(len(nodes)):
        for k in range(shape[1]):
            step = gradient[node, k] / (curvature[node, k] + np.float32(ridge))
            fall[node] += step * gradient[node, k]
            own[node, k] = shrunk[node, k] = step
    for node in range(len(nodes)):
        left = np.int64(nodes[node, LEFT])
        if left != node:
            gain = max(0.0, fall[left] + fall[left + 1] - fall[node])
            gains[nodes[node, FEATURE]] += gain**3 / (gain**2 + _LUCKY_GAIN**2)
            kept = np.float32(counts[node] / (counts[node] + shrinkage))
            for child in range(left, left + 2):
                for k in range(shape[1]):
                    shrunk[child, k] = shrunk[node, k] + kept * (own[child, k] - own[node, k])
        for k in range(shape[1]):
            values[node, k] = np.rint(min(max(shrunk[node, k], -_LONGEST), _LONGEST) / UNIT)
    return values
