"""The form in which every expert reads the rows."""

import warnings
from dataclasses import dataclass

import numpy as np

from boostzoo.trees.binning import category_codes, count_categories, splits_by_set
from boostzoo.trees.codes import MISSING

_SAMPLE = 5000  # rows are enough to find scales, ranks and directions
_ROWS_AT_ONCE = 1024


def sample(n_rows: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:_SAMPLE])


def varied_columns(X: np.ndarray) -> np.ndarray:
    """Those with two values, or with a value and a gap."""
    highest = np.fmax.reduce(X)
    has_gaps = np.isnan(X.max(axis=0)) & ~np.isnan(highest)
    return np.flatnonzero((highest > np.fmin.reduce(X)) | has_gaps)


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
        X = X[sample(len(X))].astype(float)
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
