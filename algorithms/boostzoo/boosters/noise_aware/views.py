"""A random view of the rows, drawn anew for each round: a few features, each cut at a few places.

Some are the table's own columns. The rest mix a few columns each: directions from a row to a
nearby row of another class, and distances from a row. Trees that split on those can follow a
boundary that is oblique or curved. A plain view has all the columns and no mixes, for classes
that follow rules.
"""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from boostzoo.boosters.noise_aware.view import REACH, View
from boostzoo.runtime.compiled import inlined, kernel
from boostzoo.trees.binning import category_codes, count_categories, find_edges, splits_by_set
from boostzoo.trees.codes import CODE, MISSING

_SAMPLE = 5000  # rows that set the scales and supply the directions
_PLAIN = 0.3  # of the views
_MOST_COLUMNS = 300  # in a view
_MOST_MIXED = 64  # columns in one feature
_MIXABLE = 1024  # columns; their covariance has to fit in memory
_RIVALS = 32  # rows, of which the nearest of another class sets a direction
_RIDGE = 0.1
_CUTS = 11  # at random
_TELLING_CUTS = 4  # more, at most, where the classes change sharply
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Scaler:
    """Robust standardising, to float32 stored column by column. Categories become codes."""

    centre: np.ndarray
    scale: np.ndarray
    categories: dict[int, np.ndarray]  # of each categorical column, each category's code

    @classmethod
    def fit(cls, X: np.ndarray, n_categories: np.ndarray) -> "Scaler":
        categorical = np.flatnonzero(splits_by_set(n_categories)).tolist()
        categories = {
            j: category_codes(count_categories(X[:, j], n_categories[j])) for j in categorical
        }
        X = X[_sample(len(X))].astype(float)
        with warnings.catch_warnings(action="ignore"):  # an empty column has no median
            low, centre, high = np.nanquantile(X, [0.01, 0.5, 0.99], axis=0)
            inner, whole = np.nanstd(X.clip(low, high), axis=0), np.nanstd(X, axis=0)
        scale = np.where(high > low, inner, np.where(whole > 0, whole, 1))
        return cls(np.nan_to_num(centre), scale, categories)

    def transform(self, X: np.ndarray) -> np.ndarray:
        scaled = np.empty(X.shape, np.float32, order="F")
        for start in range(0, len(X), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            scaled[rows] = ((X[rows] - self.centre) / self.scale).clip(-1e30, 1e30)
        for j, codes in self.categories.items():
            known = (X[:, j] >= 0) & (X[:, j] < len(codes))
            scaled[:, j] = MISSING
            scaled[known, j] = codes[X[known, j].astype(np.intp)]
        return scaled

    @property
    def n_categories(self) -> np.ndarray:
        """As in a `Binner`."""
        highest = np.zeros(len(self.scale), np.int64)
        for j, codes in self.categories.items():
            highest[j] = max(1, codes.max())
        return highest


class Views:
    """Draws views of standardised rows."""

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        n_categories: np.ndarray,
        share: float,
        directions: int,
        distances: int,
    ) -> None:
        self.X, self.share, self.directions, self.distances = X, share, directions, distances
        self.n_categories = n_categories
        self.varied = np.flatnonzero(
            (np.fmax.reduce(X) > np.fmin.reduce(X))
            | (np.isnan(X.max(axis=0)) & ~np.isnan(np.fmax.reduce(X)))
        )
        ordered, rows = self.varied[n_categories[self.varied] == 0], _sample(len(X))
        self.telling_cuts = _telling_cuts(X, y, ordered)
        sample, self.y = np.nan_to_num(X[rows][:, ordered]).clip(-REACH, REACH), y[rows]
        means = np.zeros((y.max() + 1, sample.shape[1]))
        np.add.at(means, self.y, sample)
        means /= np.maximum(np.bincount(self.y, minlength=len(means)), 1)[:, None]
        telling = np.sort(np.argsort(-means[self.y].var(axis=0), kind="stable")[:_MIXABLE])
        self.mixable, self.sample = ordered[telling], np.ascontiguousarray(sample[:, telling])
        within = self.sample - means[:, telling][self.y]
        # Rounding hides the last bits, which depend on the number of threads.
        self.covariance = (within.T @ within / len(rows)).round(6) + _RIDGE * np.eye(len(telling))

    def draw(self, random: np.random.Generator) -> View:
        if random.random() < _PLAIN or not len(self.mixable):
            return self._draw(random, 1, 0, 0)
        return self._draw(random, self.share, self.directions, self.distances)

    def _draw(
        self, random: np.random.Generator, share: float, directions: int, distances: int
    ) -> View:
        count = min(max(4, math.ceil(share * len(self.varied))), _MOST_COLUMNS)
        columns = random.permutation(self.varied)[:count]
        is_categorical = self.n_categories[columns] > 0
        columns = np.concatenate([columns[is_categorical], columns[~is_categorical]])

        most, n_mixes = min(len(self.mixable), _MOST_MIXED), directions + distances
        size = min(most, int(2 * ((most + 1) / 2) ** random.random()))  # even on a log scale
        mixed = random.random((n_mixes, len(self.mixable))).argsort(axis=1)[:, :size]
        rows = random.integers(len(self.y), size=n_mixes)
        anchors = self.sample[rows[:, None], mixed]

        ours, theirs = rows[:directions], random.integers(len(self.y), size=(_RIVALS, directions))
        apart = np.square(self.sample[theirs] - self.sample[ours]).sum(axis=2)
        apart[self.y[theirs] == self.y[ours]] = np.inf
        nearest, within = theirs[apart.argmin(axis=0), np.arange(len(ours))], mixed[: len(ours)]
        gaps = anchors[: len(ours)] - self.sample[nearest[:, None], within]
        # Fisher's correction turns each direction away from where a class itself is spread.
        spread = self.covariance[within[:, :, None], within[:, None, :]]
        anchors[: len(ours)] = np.linalg.solve(spread, gaps[..., None])[..., 0]

        no_cuts, n_categorical = np.empty((0, 0), np.float32), int(is_categorical.sum())
        view = View(columns, self.mixable[mixed], anchors, len(ours), no_cuts, n_categorical)
        values = _values(self.X[random.integers(len(self.X), size=8 * _CUTS)].T.copy(), view)
        picks = random.integers(values.shape[1], size=(2, len(values), _CUTS))
        low, high = (np.take_along_axis(values, pick, axis=1) for pick in picks)
        cuts = np.full((len(values), _CUTS + self.telling_cuts.shape[1]), np.inf, np.float32)
        cuts[:, :_CUTS] = low + (high - low) * random.random(low.shape, np.float32)
        cuts[: len(columns), _CUTS:] = self.telling_cuts[columns]
        return view._replace(cuts=cuts)

    def categories_in(self, view: View) -> np.ndarray:
        return np.concatenate([self.n_categories[view.columns], np.zeros(len(view.mixed), int)])


def view_codes(X: np.ndarray, view: View) -> np.ndarray:
    """As a `Binner`'s, from standardised rows."""
    return _codes(np.ascontiguousarray(X.T), view).T


def _telling_cuts(X: np.ndarray, y: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Random cuts would miss a threshold in a tail. Each column's are padded with infinity."""
    edges, sizes = find_edges(X, y, columns, max_bins=0, n_telling=_TELLING_CUTS, threads=1)
    cuts = np.full((X.shape[1], sizes.max(initial=0)), np.inf, np.float32)
    places = np.arange(len(edges)) - (np.cumsum(sizes) - sizes).repeat(sizes)
    cuts[columns.repeat(sizes), places] = edges
    return cuts


def _sample(n_rows: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:_SAMPLE])


@inlined
def _measure(X: np.ndarray, view: View, feature: int, start: int, out: np.ndarray) -> None:
    """One feature of the view, for the rows from `start` of X (columns, rows)."""
    mix = feature - len(view.columns)
    if mix < 0:
        column = X[view.columns[feature], start:]
        for i in range(len(out)):
            out[i] = column[i]
        return
    for i in range(len(out)):
        out[i] = 0
    for term in range(view.mixed.shape[1]):
        column, anchor = X[view.mixed[mix, term], start:], view.anchors[mix, term]
        is_direction = mix < view.n_directions
        for i in range(len(out)):
            value = column[i] if column[i] == column[i] else np.float32(0)
            value = REACH if value > REACH else -REACH if value < -REACH else value
            out[i] += anchor * value if is_direction else (value - anchor) * (value - anchor)


@kernel()
def _values(X: np.ndarray, view: View) -> np.ndarray:
    values = np.empty((len(view.columns) + len(view.mixed), X.shape[1]), np.float32)
    for feature in range(len(values)):
        _measure(X, view, feature, np.int64(0), values[feature])
    return values


@kernel()
def _codes(X: np.ndarray, view: View) -> np.ndarray:
    codes = np.empty((len(view.cuts), X.shape[1]), CODE)
    room, counts = np.empty(_ROWS_AT_ONCE, np.float32), np.empty(_ROWS_AT_ONCE, np.int32)
    for start in range(0, X.shape[1], _ROWS_AT_ONCE):
        values = room[: X.shape[1] - start]
        for feature in range(len(codes)):
            _measure(X, view, feature, start, values)
            cuts, out = view.cuts[feature], codes[feature, start:]
            if feature < view.n_categorical:
                for i in range(len(values)):
                    out[i] = values[i]
                continue
            for i in range(len(values)):
                counts[i] = 1 if values[i] == values[i] else MISSING
            for cut in cuts:
                for i in range(len(values) if cut < np.inf else 0):
                    counts[i] += values[i] > cut
            for i in range(len(values)):
                out[i] = counts[i]
    return codes
