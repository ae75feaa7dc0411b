"""Random views for oblique trees, drawn from the rows that one model may see.

Some features are the table's own columns. The rest mix a few columns each: directions from a row to
a nearby row of another class, and distances from a row. Trees that split on those can follow a
boundary that is oblique or curved. A plain view has all the columns and no mixes, for classes
that follow rules.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boostzoo.boosters.noise_aware.scaler import sample, varied_columns
from boostzoo.boosters.noise_aware.view import CATEGORY, REACH, MixedView
from boostzoo.runtime.arrays import Array
from boostzoo.trees.binning import find_edges

_PLAIN = 0.1  # of the views
_MOST_COLUMNS = 300  # in a view
_MOST_MIXED = 64  # columns in one feature
_MIXABLE = 1024  # columns; their covariance has to fit in memory
_RIVALS = 32  # rows, of which the nearest of another class sets a direction
_RIDGE = 0.1
_CUTS = 11  # at random
_TELLING_CUTS = 4  # more, at most, where the classes change sharply


class Mix(NamedTuple):
    """What a view offers."""

    share: float  # of the table's own columns
    n_directions: int
    n_distances: int


class RandomViews:
    """`X` is standardised, `y` has the labels of `rows`, and `codes_of` codes all of `X`."""

    def __init__(
        self,
        X: np.ndarray,
        n_categories: np.ndarray,
        rows: np.ndarray,
        y: np.ndarray,
        mix: Mix,
        codes_of: Callable[[MixedView], Array],
    ) -> None:
        self.X, self.n_categories, self.mix, self.codes_of = X, n_categories, mix, codes_of
        self.varied = varied_columns(X)
        ordered, some = self.varied[n_categories[self.varied] == 0], sample(len(rows))
        self.telling_cuts = _telling_cuts(X[rows], y, ordered)
        points, self.y = np.nan_to_num(X[rows[some]][:, ordered]).clip(-REACH, REACH), y[some]
        members = np.eye(y.max() + 1, dtype=np.float32)[self.y]
        means = members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None]
        telling = np.sort(np.argsort(-means[self.y].var(axis=0), kind="stable")[:_MIXABLE])
        self.mixable, self.points = ordered[telling], np.ascontiguousarray(points[:, telling])
        within = self.points - means[:, telling][self.y]
        self.covariance = (within.T @ within / len(some)).round(4) + _RIDGE * np.eye(len(telling))

    def draw(self, random: np.random.Generator) -> MixedView:
        plain = random.random() < _PLAIN or not len(self.mixable)
        share, n_directions, n_distances = Mix(1, 0, 0) if plain else self.mix
        count = min(max(4, math.ceil(share * len(self.varied))), _MOST_COLUMNS)
        columns = random.permutation(self.varied)[:count]

        most, n_mixes = min(len(self.mixable), _MOST_MIXED), n_directions + n_distances
        size = min(most, int(2 * ((most + 1) / 2) ** random.random()))  # even on a log scale
        mixed = random.random((n_mixes, len(self.mixable))).argsort(axis=1)[:, :size]
        rows = random.integers(len(self.y), size=n_mixes)
        anchors = self.points[rows[:, None], mixed]
        anchors[:n_directions] = self._directions(rows[:n_directions], mixed[:n_directions], random)
        is_category = self.n_categories[columns] > 0
        view = MixedView.of(columns, is_category, self.mixable[mixed], anchors, n_directions)

        values = view.values(self.X[random.integers(len(self.X), size=8 * _CUTS)])
        picks = random.integers(values.shape[1], size=(2, len(values), _CUTS))
        low, high = values[np.arange(len(values))[:, None], picks]
        cuts = np.full((len(values), _CUTS + self.telling_cuts.shape[1]), np.inf, np.float32)
        cuts[:, :_CUTS] = low + (high - low) * random.random(low.shape, np.float32)
        cuts[: len(columns), _CUTS:] = self.telling_cuts[columns]
        return replace(view, cuts=cuts)

    def look(self, view: MixedView) -> tuple[Array, np.ndarray]:
        """Every row's codes, and each feature's number of categories."""
        n_categories = np.where(view.kinds == CATEGORY, self.n_categories[view.columns[:, 0]], 0)
        return self.codes_of(view), n_categories

    def credit(self, view: MixedView, gains: np.ndarray) -> np.ndarray:
        """Each column's part in the features' gains. A mix does not say which of them mattered."""
        plain = view.sizes == 1
        return np.bincount(view.columns[plain, 0], gains[plain], self.X.shape[1])

    def _directions(
        self, rows: np.ndarray, mixed: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        rivals = random.integers(len(self.y), size=(_RIVALS, len(rows)))
        apart = np.square(self.points[rivals] - self.points[rows]).sum(axis=2)
        apart[self.y[rivals] == self.y[rows]] = np.inf
        nearest = rivals[apart.argmin(axis=0), np.arange(len(rows))]
        gaps = self.points[rows[:, None], mixed] - self.points[nearest[:, None], mixed]
        # Fisher's correction turns each direction away from where a class itself is spread.
        spread = self.covariance[mixed[:, :, None], mixed[:, None, :]]
        return np.linalg.solve(spread, gaps[..., None])[..., 0]


def _telling_cuts(X: np.ndarray, y: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Random cuts would miss a threshold in a tail. Each column's are padded with infinity."""
    edges, sizes = find_edges(X, y, columns, max_bins=0, n_telling=_TELLING_CUTS, threads=1)
    cuts = np.full((X.shape[1], sizes.max(initial=0)), np.inf, np.float32)
    places = np.arange(len(edges)) - (np.cumsum(sizes) - sizes).repeat(sizes)
    cuts[columns.repeat(sizes), places] = edges
    return cuts
