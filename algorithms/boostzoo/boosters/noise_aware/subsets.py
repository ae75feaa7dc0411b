"""Views for axis-aligned trees: random subsets of the table's own columns, finely binned."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from boostzoo.runtime.arrays import Array
from boostzoo.trees.backend import Backend
from boostzoo.trees.binning import Binner
from boostzoo.trees.codes import MAX_BINS

_FEWEST_BINS, _ROWS_A_BIN = 48, 16
_FEWEST_COLUMNS, _MOST_COLUMNS = 3, 150


@dataclass(frozen=True)
class Subset:
    """Some of a binner's columns. It offers what a `MixedView` does."""

    binner: Binner
    columns: np.ndarray

    most_joined: ClassVar[int] = 1_000_000

    @classmethod
    def joined(cls, views: Sequence["Subset"]) -> tuple["Subset", list[np.ndarray]]:
        binner = views[0].binner
        return cls(binner, np.arange(len(binner.features))), [view.columns for view in views]

    def take(self, features: np.ndarray) -> "Subset":
        return Subset(self.binner, self.columns[features])

    def codes(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.binner.transform(X, threads=1))[:, self.columns]


class Bins:
    """All of `X` in bins that were placed by the labels `y` of `rows` alone."""

    def __init__(
        self,
        X: np.ndarray,
        n_categories: np.ndarray,
        rows: np.ndarray,
        y: np.ndarray,
        backend: Backend,
    ) -> None:
        with_gaps = n_categories + (n_categories > 0)  # which the scaler has made category 0
        n_bins = int(np.clip(len(rows) // _ROWS_A_BIN, _FEWEST_BINS, MAX_BINS))
        self.binner = Binner.fit(np.asfortranarray(X[rows]), y, with_gaps, n_bins, threads=1)
        codes = np.asarray(self.binner.transform(X, threads=1))
        self.codes, self.put = backend.put(codes), backend.put
        self.n_features = X.shape[1]


@dataclass(frozen=True)
class RandomSubsets:
    """It offers what `RandomViews` does."""

    bins: Bins
    share: float  # of the columns

    def draw(self, random: np.random.Generator) -> Subset:
        n_columns = len(self.bins.binner.features)
        count = min(max(_FEWEST_COLUMNS, math.ceil(self.share * n_columns)), _MOST_COLUMNS)
        columns = np.sort(random.permutation(n_columns)[:count])
        return Subset(self.bins.binner, columns.astype(np.int32))

    def look(self, view: Subset) -> tuple[Array, np.ndarray]:
        codes = self.bins.codes[:, self.bins.put(view.columns)]
        return codes, view.binner.n_categories[view.columns]

    def credit(self, view: Subset, gains: np.ndarray) -> np.ndarray:
        return np.bincount(view.binner.features[view.columns], gains, self.bins.n_features)
