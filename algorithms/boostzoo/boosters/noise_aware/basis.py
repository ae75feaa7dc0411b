"""The rows as well-scaled numbers, for the experts that are not trees. It sees no label.

A number becomes its rank, on the scale of a normal, and a few ramps along its ranks. A category
becomes a column of its own. Outliers and units so make no difference.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from boostzoo.runtime.compiled import kernel

NORMAL, RAMP, IS_HIGHER, IS_EQUAL, IS_GAP, RARITY = range(6)  # the first three go by rank
_KNOTS = 64  # at which a number's rank is kept
_COLUMNS = 600  # ramps and categories are rationed to about this many in all
_MOST_CATEGORIES = 64
_RAREST = 3000  # the code that a category with none counts as
_MARK = 1.4  # the height of a category's column; two categories are then 2 apart


@dataclass(frozen=True)
class Basis:
    # For each column of the basis:
    features: np.ndarray
    kinds: np.ndarray
    places: np.ndarray  # the category, or where among the ranks a ramp starts
    slopes: np.ndarray
    centres: np.ndarray
    # For each feature, (features, knots):
    knots: np.ndarray
    ranks: np.ndarray  # from 0 to 1
    normals: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray, n_categories: np.ndarray, n_ramps: int) -> "Basis":
        """To a sample of standardised rows."""
        ration = max(1, _COLUMNS // X.shape[1] - 1)
        knots, ranks = np.zeros((2, X.shape[1], _KNOTS), np.float32)
        columns: list[tuple[int, int, float, float]] = []
        for j, column in enumerate(X.T):
            values = np.sort(column[~np.isnan(column)])
            if n_categories[j]:
                ranks[j], most = 0.5, min(_MOST_CATEGORIES, max(ration, 4))
                codes = np.flatnonzero(np.bincount(values.astype(int))[: most + 1] > 1)
                columns += [(j, IS_EQUAL, code, _MARK) for code in codes.tolist()]
                columns += [(j, RARITY, 0, 0.5)] if n_categories[j] > most else []
                continue
            knots[j], ranks[j], n_distinct = _knots(values)
            if 0 < len(values) < len(column):
                columns.append((j, IS_GAP, 0, _MARK))
            if n_distinct == 2:
                columns.append((j, IS_HIGHER, ranks[j, 0], 2 / (ranks[j, -1] - ranks[j, 0])))
            elif n_distinct > 2:
                columns.append((j, NORMAL, 0, 1))
                count = min(n_ramps, n_distinct - 1, ration)
                columns += [(j, RAMP, i / count, count) for i in range(count if count > 1 else 0)]
        # Where nothing varies among these rows, a column of zeros stands in.
        table = np.array(columns or [(0, IS_GAP, 0, 0)], np.float32).T.copy()
        (features, kinds), (places, slopes) = table[:2].astype(np.int32), table[2:]
        centres = np.zeros(len(kinds), np.float32)
        basis = cls(features, kinds, places, slopes, centres, knots, ranks, ndtri(ranks))
        centres += basis.transform(X).mean(axis=0)
        return basis

    def transform(self, X: np.ndarray) -> np.ndarray:
        """(rows, columns), stored column by column."""
        by_feature = np.ascontiguousarray(X.T)
        columns = self.features, self.kinds, self.places, self.slopes, self.centres
        return _expand(by_feature, *columns, self.knots, self.ranks, self.normals).T


def _knots(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Some of the sorted values, their middle ranks, and how many differ. The last is repeated."""
    if not len(values):
        return np.zeros(_KNOTS), np.full(_KNOTS, 0.5), 0
    # Closer together in the tails, where a normal's scale is stretched.
    spread = (1 - np.cos(np.linspace(0, np.pi, _KNOTS))) / 2
    distinct = np.unique(values[np.rint(spread * (len(values) - 1)).astype(int)])
    knots = distinct.take(np.arange(_KNOTS), mode="clip")
    ranks = values.searchsorted(knots) + values.searchsorted(knots, "right")
    return knots, ranks / (2 * len(values)), len(distinct)


@kernel()
def _expand(
    X: np.ndarray,
    features: np.ndarray,
    kinds: np.ndarray,
    places: np.ndarray,
    slopes: np.ndarray,
    centres: np.ndarray,
    knots: np.ndarray,
    ranks: np.ndarray,
    normals: np.ndarray,
) -> np.ndarray:
    n, ranked = X.shape[1], -1
    out = np.empty((len(features), n), np.float32)
    rank, normal = np.empty(n, np.float32), np.empty(n, np.float32)
    for column, j in enumerate(features):
        x, kind, place, slope = X[j], kinds[column], places[column], slopes[column]
        if kind <= IS_HIGHER and ranked != j:
            ranked = j
            for i in range(n):
                below, step = 0, _KNOTS // 2
                while step:
                    below += step * (knots[j, below + step] <= x[i])
                    step >>= 1
                above = min(below + 1, _KNOTS - 1)
                width = knots[j, above] - knots[j, below]
                along = max(0, x[i] - knots[j, below]) / width if width > 0 else 0
                rank[i] = ranks[j, below] + along * (ranks[j, above] - ranks[j, below])
                normal[i] = normals[j, below] + along * (normals[j, above] - normals[j, below])
                if x[i] != x[i]:
                    rank[i], normal[i] = 0.5, 0
        for i in range(n):
            if kind == NORMAL:
                value = normal[i]
            elif kind == RAMP:
                value = min(max(slope * (rank[i] - place), np.float32(0)), np.float32(1))
            elif kind == IS_HIGHER:
                value = slope * (rank[i] - place)
            elif kind == RARITY:  # codes count from the commonest
                value = slope * np.float32(np.log(x[i] or _RAREST))
            else:
                value = slope * np.float32(x[i] == place if kind == IS_EQUAL else x[i] != x[i])
            out[column, i] = value - centres[column]
    return out
