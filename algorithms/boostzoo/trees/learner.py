"""The engine as a weak learner: weighted targets in, a tree out."""

from dataclasses import replace

import numpy as np

from boostzoo.runtime.arrays import Array, cast, namespace
from boostzoo.runtime.compiled import kernel
from boostzoo.trees.cpu.grower import Grower, Growth
from boostzoo.trees.cpu.histogram import Entries
from boostzoo.trees.devices import new_grower, with_gpu_twin
from boostzoo.trees.tree import LEFT, Tree

# Weights become integers that sum to this. A row under a billionth of the total rounds to zero
# and sits out the round; boosters still compute errors and votes from the exact weights.
SCALE = 2.0**30


class TreeLearner:
    """Fits trees to the rows of `codes`.

    With `stay_weak`, a tree that makes no mistake loses its last level, since it would end the
    boosting with nothing gained over a single tree.
    """

    def __init__(self, codes: Array, max_depth: int, threads: int, stay_weak: bool = False):
        self.codes, self.threads = codes, threads
        self.max_depth, self.stay_weak = max_depth, stay_weak
        self._growers: dict[int, Grower] = {}

    def fit_classes(
        self, y: Array, weights: Array, seed: int, rows: np.ndarray | None = None
    ) -> Tree:
        """A tree that predicts a class. `y` and `weights` describe `rows`, by default all."""
        grower = self._grower(int(y.max()) + 1)
        every = namespace(y).arange(len(y), device=y.device)
        entries = _one_sum_each(every if rows is None else rows, y, weights)
        growth = grower.grow(entries, False, self.max_depth, seed)
        tree = Tree(growth.nodes, growth.depth, growth.totals.argmax(axis=1).astype(np.uint16))
        if not self.stay_weak:
            return tree
        return _weakened(tree, growth, growth.totals.sum(axis=1) - growth.totals.max(axis=1))

    def fit_signs(self, signed: Array, seed: int, smoothing: float | None = None) -> Tree:
        """A tree that votes on each label, to agree with `signed` (rows, classes) by weight.

        Votes are -1 or 1. With `smoothing`, they are half the log odds of the leaf's weights,
        with that much weight added to either side.
        """
        grower = self._grower(2 * signed.shape[1])
        scale = SCALE / _heaviest_label(signed)
        # numpy asks for huge pages and numba does not, which tells on a table this large.
        xp, shape = namespace(signed), (len(signed), grower.width)
        rows, amounts = _pair_up(
            signed, scale, xp.zeros(shape, dtype=xp.int32, device=signed.device)
        )
        growth = grower.grow(Entries(rows, rows, amounts), True, self.max_depth, seed)
        return self._voting_tree(growth, signed.shape[1], smoothing and smoothing * scale)

    def fit_pairs(
        self, rows: Array, labels: Array, signed: Array, n_classes: int, seed: int
    ) -> Tree:
        """As `fit_signs`, from some (row, label) pairs. A leaf votes down a label it never met."""
        entries = _one_sum_each(rows, 2 * labels + (signed > 0), abs(signed))
        growth = self._grower(2 * n_classes).grow(entries, True, self.max_depth, seed)
        return self._voting_tree(growth, n_classes, None)

    def fit_values(self, targets: np.ndarray, weights: np.ndarray, seed: int) -> Tree:
        """A tree that predicts a number, by weighted least squares."""
        # A target is a mix of the two extremes, and Gini's score of such mixes is their variance.
        low, span = targets.min(), np.ptp(targets) or 1
        high_share, grower = (targets - low) / span, self._grower(2)
        amounts = np.zeros((len(targets), grower.width), np.int32)
        amounts[:, :2] = np.rint(
            np.c_[1 - high_share, high_share] * (SCALE * weights / weights.sum())[:, None]
        )
        rows = np.flatnonzero(amounts.any(axis=1)).astype(np.uint32)
        growth = grower.grow(Entries(rows, rows, amounts[rows]), False, self.max_depth, seed)
        means = low + span * growth.totals[:, 1] / growth.totals.sum(axis=1)
        return Tree(growth.nodes, growth.depth, means)

    def _grower(self, n_sums: int) -> Grower:
        if n_sums not in self._growers:
            self._growers[n_sums] = new_grower(self.codes, n_sums, self.threads)
        return self._growers[n_sums]

    def _voting_tree(self, growth: Growth, n_classes: int, smoothing: float | None) -> Tree:
        down, up = growth.totals[:, 0 : 2 * n_classes : 2], growth.totals[:, 1 : 2 * n_classes : 2]
        if smoothing:
            odds = ((up + smoothing) / (down + smoothing)).astype(np.float32)
            tree = Tree(growth.nodes, growth.depth, np.log(odds) / 2)
        else:
            tree = Tree(growth.nodes, growth.depth, 2 * (up > down).view(np.int8) - 1)
        return _weakened(tree, growth, np.minimum(up, down).sum(axis=1)) if self.stay_weak else tree


def _weakened(tree: Tree, growth: Growth, mistakes: np.ndarray) -> Tree:
    """Prune a flawless tree by a level, unless that leaves it no better than its root."""
    is_leaf = tree.nodes[:, LEFT] == np.arange(len(tree.nodes))
    if mistakes[is_leaf].any() or mistakes[growth.depths == tree.depth - 1].sum() >= mistakes[0]:
        return tree
    return replace(tree, depth=max(0, tree.depth - 1))


def _one_sum_each(rows: Array, columns: Array, weights: Array) -> Entries:
    xp = namespace(weights)
    amounts = cast(xp.round(weights * (SCALE / weights.sum())), "int32")
    live, index = (
        xp.nonzero(amounts > 0)[0],
        "uint32" if isinstance(weights, np.ndarray) else "int32",
    )
    return Entries(
        cast(rows[live], index), cast(columns[live], index), amounts[live].reshape(-1, 1)
    )


@with_gpu_twin
@kernel()
def _heaviest_label(signed: np.ndarray) -> float:
    weights = np.zeros(signed.shape[1])
    for row in range(len(signed)):
        for label in range(signed.shape[1]):
            weights[label] += abs(signed[row, label])
    return weights.max()


@with_gpu_twin
@kernel()
def _pair_up(
    signed: np.ndarray, scale: float, amounts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have weight, and for each label their weight down and their weight up."""
    rows, live = np.empty(len(signed), np.uint32), 0
    for row in range(len(signed)):
        bits = 0
        for label in range(signed.shape[1]):
            amount = int(np.rint(signed[row, label] * scale))
            amounts[live, 2 * label] = max(-amount, 0)
            amounts[live, 2 * label + 1] = max(amount, 0)
            bits |= amount
        rows[live] = row
        live += bits != 0
    return rows[:live], amounts[:live]
