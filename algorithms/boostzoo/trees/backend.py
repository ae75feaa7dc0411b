"""What the tree boosters ask of a device. `cpu` and `cuda` each supply it.

An `Array` is on the device, and a numpy array on the host. A table with a column for each *label*
has one for each class, but for two classes only the second's: the first's is its negative.
"""

from typing import NamedTuple, Protocol

import numpy as np

from boostzoo.runtime.arrays import Array
from boostzoo.trees.criteria import Criterion
from boostzoo.trees.nodes import Splits


class Entries(NamedTuple):
    """What a tree is grown on.

    With `labels`, entry i gives `weights[i]` to one class (`Gini`), or its size to the side of one
    label that its sign says (`Signs`). The sizes are scaled to sum to SCALE. Without `labels`,
    `weights[i]` is a signed weight for every label, and the heaviest label's sum to SCALE.
    They are then rounded, and entries with nothing left are dropped. Under `Signs(1)`, `labels`
    are the two classes, and a weight for the first counts as its negative for the second.
    """

    rows: Array | None  # None for every row in turn. A row may come more than once.
    labels: Array | None
    weights: Array


class Growth(NamedTuple):
    """A grown tree, with its nodes in order of depth."""

    splits: Splits
    depths: np.ndarray  # (nodes,)
    totals: np.ndarray  # (nodes, the criterion's width) the integer sums of each node's entries
    scale: float  # what the weights were multiplied by


class Lookup(NamedTuple):
    """The table whose row i is `values[at[i]]`, such as a tree's outputs. It is never built."""

    values: Array
    at: Array


class Draws(NamedTuple):
    labels: Array  # (draws * rows,) int16, a draw at a time
    wanted: Array  # likewise, float32: -d at the label, times the row's weight
    risk: float  # the weighted sum over rows of sum_k g * costs
    square_norm: float  # and of sum_k (g * d)^2


class Sample(NamedTuple):
    rows: Array
    weights: Array  # theirs, over their chance of being drawn
    gradient: Array  # (rows, labels) weights * (one-hot y - p)
    curvature: float  # the mean over all rows that have weight of weight * sum_k p * (1 - p)


class Grower(Protocol):
    def grow(self, entries: Entries, max_depth: int, smoothing: float, seed: int) -> Growth:
        """A tree, by the rules in `criteria`. Threads may call this at once."""


class Backend(Protocol):
    def put(self, values: np.ndarray) -> Array:
        """`values` on the device."""

    def grower(self, codes: Array, n_categories: np.ndarray, criterion: Criterion) -> Grower:
        """`n_categories` is each feature's highest code if it is categorical, and otherwise 0."""

    def descend(self, splits: Splits, codes: Array, rows: Array | None = None) -> Array:
        """The node at which each row stops."""

    # AdaBoost.MH. `signed` is W * Y (rows, labels) in float64.

    def edge(self, signed: Array, h: Lookup) -> float:
        """The sum of signed * sign(h)."""

    def reweigh(self, signed: Array, factors: Lookup, floor: float) -> float:
        """Multiply positive weights by `factors` and divide negative ones, in place.

        Each is kept at least `floor` in size. Returns the sum of their sizes.
        """

    # sm-boost. `g` is (rows, classes) in float64, and d = costs - sum_k g * costs.

    def draw(self, g: Array, costs: Lookup, weights: Array, n_draws: int, seed: int) -> Draws:
        """`n_draws` labels for each row, each with its probability in g."""

    def slope(self, g: Array, costs: Lookup, weights: Array, h: Lookup) -> float:
        """The weighted sum over rows of sum_k -h * g * d. Here h has a column for each class."""

    def sum_pairs(self, pairs: Entries, reached: Array, n_nodes: int) -> np.ndarray:
        """(nodes, 2): the signed weight that stops there for each class, on any scale."""

    def tilt(self, p: Array, factors: Lookup, floor: float) -> None:
        """p = p * factors + floor, then each row over its sum, in place. Also for Newton trees."""

    # Newton trees. `p` is (rows, classes) in float32.

    def sample(self, p: Array, y: Array, weights: Array, luck: Array, small: float) -> Sample:
        """The rows whose `luck` is under their chance, min(1, size / (small * the mean size)).

        A row's size is weight * (sum_k p * (1 - p) + 2 * (1 - p of its label)), and the mean is
        over rows that have weight.
        """

    def sum_by_node(
        self, sample: Sample, p: Array, reached: Array, n_nodes: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of the sampled rows that stop at each node, in float32: their gradient and their
        weights * p * (1 - p), both (nodes, labels), and their number."""
