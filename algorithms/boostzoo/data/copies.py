"""Rows that are copies of each other, as opposed to rows that are equal by chance."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from boostzoo.data.images import ImageFiles

_UNLIKELY = 0.01  # equal rows that chance would give a row
# Columns that depend on each other make equal rows likelier than they seem. Copying makes a few
# of each row, so a row that is commoner than both of these is taken to be just a common one.
_MOST_COPIES, _MOST_SHARE = 10, 0.01
_VALUES_AT_ONCE = 1 << 18
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def find_copies(X: Any) -> np.ndarray:
    """A number for each row, from 0, that its copies share and no other row does."""
    equal = pd.factorize(row_hashes(X))[0]
    counts = np.bincount(equal)[equal]
    copied = (counts > 1) & (counts <= max(_MOST_COPIES, _MOST_SHARE * len(equal)))
    if copied.any() and not isinstance(X, ImageFiles):
        copied[copied] = _equal_by_chance(X, np.flatnonzero(copied)) < _UNLIKELY
    if not copied.any():
        return np.arange(len(equal))
    return pd.factorize(np.where(copied, -1 - equal, np.arange(len(equal))))[0]


def row_hashes(X: Any) -> np.ndarray:
    if isinstance(X, ImageFiles):
        return X.records["hash"]
    X = X.tocsr() if sparse.issparse(X) else X.reshape(len(X), -1)
    factors = np.random.default_rng(0).integers(1 << 63, size=X.shape[1], dtype=np.uint64) * 2 + 1
    if sparse.issparse(X):
        running = np.cumsum(_scrambled(X.data) * factors[X.indices])
        return np.diff(np.r_[np.zeros(1, np.uint64), running][X.indptr])
    step = max(1, _VALUES_AT_ONCE // X.shape[1])
    return np.concatenate([_scrambled(X[i : i + step]) @ factors for i in range(0, len(X), step)])


def _scrambled(values: np.ndarray) -> np.ndarray:
    """Round numbers differ in their top bits only, which a plain sum would lose."""
    bits = np.add(values, 0.0, dtype=float).view(np.uint64)  # adding also makes -0 into 0
    bits ^= bits >> np.uint64(32)
    bits *= _MIXER
    bits ^= bits >> np.uint64(29)
    return bits


def _equal_by_chance(X: Any, rows: np.ndarray) -> np.ndarray:
    """How many rows would equal each of `rows`, if the columns were independent."""
    X = X.tocsc() if sparse.issparse(X) else X.reshape(len(X), -1)
    expected = np.full(len(rows), float(X.shape[0]))
    for position in range(X.shape[1]):
        column = X[:, [position]].toarray()[:, 0] if sparse.issparse(X) else X[:, position]
        values = pd.factorize(column, use_na_sentinel=False)[0]
        expected *= np.bincount(values)[values[rows]] / len(values)
        if expected.max() < _UNLIKELY:
            break
    return expected
