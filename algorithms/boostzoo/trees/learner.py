"""The engine as a weak learner: weighted targets in, a tree out."""

from dataclasses import dataclass, field, replace

import numpy as np

from boostzoo.runtime.arrays import Array
from boostzoo.trees.backend import Backend, Entries, Grower, Growth, Lookup
from boostzoo.trees.criteria import Criterion, Gini, Signs
from boostzoo.trees.nodes import LEFT
from boostzoo.trees.tree import Tree

# From this many rows, pairs of two classes are pooled to find splits. On fewer, that fits noise.
_TALL = 5000


@dataclass
class TreeLearner:
    """Fits trees to the rows of `codes`, which are on the device of `backend`.

    With `stay_weak`, a tree that makes no mistake loses its last level, since it would end the
    boosting with nothing gained over a single tree.
    """

    backend: Backend
    codes: Array
    n_categories: np.ndarray  # as in a `Binner`
    max_depth: int
    category_smoothing: float = 1.0
    stay_weak: bool = False
    _growers: dict[Criterion, Grower] = field(default_factory=dict, init=False)
    _last_descent: tuple[Array, int, Array] = field(default=(None, 0, None), init=False)

    def fit_classes(
        self, y: Array, weights: Array, seed: int, rows: np.ndarray | None = None
    ) -> Tree:
        """A tree that predicts a class. `y` and `weights` describe `rows`, by default all."""
        criterion = Gini(max(2, int(y.max()) + 1))
        entries = Entries(None if rows is None else self.backend.put(rows), y, weights)
        growth = self._grow(criterion, entries, seed)
        return self._tree(criterion, growth, growth.totals.argmax(axis=1).astype(np.uint16))

    def fit_signs(self, signed: Array, seed: int, smoothing: float | None = None) -> Tree:
        """A tree that votes on each label, to agree with `signed` (rows, labels) by weight.

        Votes are -1 or 1. With `smoothing`, they are half the log odds of the leaf's weights,
        with that much weight added to either side. Two classes need only the second's column.
        """
        return self._fit_votes(Signs(signed.shape[1]), Entries(None, None, signed), seed, smoothing)

    def fit_pairs(
        self, rows: Array | None, labels: Array, signed: Array, n_classes: int, seed: int
    ) -> Tree:
        """As `fit_signs`, from some (row, label) pairs. A leaf votes down a label it never met."""
        pairs = Entries(rows, labels, signed)
        if n_classes > 2 or len(self.codes) < _TALL:
            return self._fit_votes(Signs(n_classes), pairs, seed, None)
        # Two sums find the splits, but each class keeps its own vote. A leaf of rows that have
        # been given up on seldom meets their label, and so moves nothing: that resists noise.
        tree = self._fit_votes(Signs(1), pairs, seed, None)
        sums = self.backend.sum_pairs(pairs, self._reached(tree), len(tree.nodes))
        return replace(tree, values=_signs(sums > 0))

    def fit_values(self, targets: np.ndarray, weights: np.ndarray, seed: int) -> Tree:
        """A tree that predicts a number, by weighted least squares."""
        # A target is a mix of the two extremes, and Gini's score of such mixes is their variance.
        low, span = targets.min(), np.ptp(targets) or 1
        high_share, n = (targets - low) / span, len(targets)
        shares = np.concatenate([weights * (1 - high_share), weights * high_share])
        entries = np.tile(np.arange(n), 2), np.arange(2).repeat(n), shares
        growth = self._grow(Gini(2), Entries(*map(self.backend.put, entries)), seed)
        return Tree.of(growth.splits, low + span * growth.totals[:, 1] / growth.totals.sum(axis=1))

    def outputs(self, tree: Tree) -> Lookup:
        """What a tree gives the training rows."""
        return Lookup(self.backend.put(tree.values), self._reached(tree))

    def predict(self, tree: Tree) -> Array:
        values, at = self.outputs(tree)
        return values.take(at, axis=0) if isinstance(at, np.ndarray) else values[at]  # the quicker

    def _reached(self, tree: Tree) -> Array:
        nodes, depth, reached = self._last_descent
        if nodes is not tree.nodes or depth != tree.depth:
            reached = self.backend.descend(tree.splits, self.codes)
            self._last_descent = tree.nodes, tree.depth, reached
        return reached

    def _fit_votes(
        self, criterion: Signs, entries: Entries, seed: int, smoothing: float | None
    ) -> Tree:
        growth = self._grow(criterion, entries, seed)
        down, up = growth.totals[:, 0::2], growth.totals[:, 1::2]
        if not smoothing:
            return self._tree(criterion, growth, _signs(up > down))
        added = smoothing * growth.scale
        odds = ((up + added) / (down + added)).astype(np.float32)
        return self._tree(criterion, growth, np.log(odds) / 2)

    def _grow(self, criterion: Criterion, entries: Entries, seed: int) -> Growth:
        if criterion not in self._growers:
            self._growers[criterion] = self.backend.grower(self.codes, self.n_categories, criterion)
        grower = self._growers[criterion]
        return grower.grow(entries, self.max_depth, float(self.category_smoothing), int(seed))

    def _tree(self, criterion: Criterion, growth: Growth, values: np.ndarray) -> Tree:
        tree = Tree.of(growth.splits, values)
        return (
            _weakened(tree, growth, criterion.mistakes(growth.totals)) if self.stay_weak else tree
        )


def _signs(is_up: np.ndarray) -> np.ndarray:
    return 2 * is_up.view(np.int8) - 1


def _weakened(tree: Tree, growth: Growth, mistakes: np.ndarray) -> Tree:
    """Prune a flawless tree by a level, unless that leaves it no better than its root."""
    is_leaf = tree.nodes[:, LEFT] == np.arange(len(tree.nodes))
    if mistakes[is_leaf].any() or mistakes[growth.depths == tree.depth - 1].sum() >= mistakes[0]:
        return tree
    return replace(tree, depth=max(0, tree.depth - 1))
