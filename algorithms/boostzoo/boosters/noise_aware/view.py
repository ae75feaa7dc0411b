"""A view of the rows: a few features made from their columns, each cut at a few places."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import ClassVar

import numpy as np

from boostzoo.runtime.compiled import inlined, kernel
from boostzoo.trees.codes import CODE, MISSING

# A feature is a column of codes or of numbers, as it is; or it mixes a few columns.
CATEGORY, NUMBER, DIRECTION, DISTANCE = range(4)
REACH = np.float32(4)  # standard deviations; an outlier counts as no more than this in a mix
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class MixedView:
    """A feature's code is 0 for a gap, and otherwise one more than the cuts that it is above."""

    kinds: np.ndarray
    sizes: np.ndarray  # how many columns each feature takes
    columns: np.ndarray  # (features, at least that many)
    anchors: np.ndarray  # likewise: a direction's weights, or the point that a distance is from
    cuts: np.ndarray  # (features, cuts), padded with infinity

    most_joined: ClassVar[int] = 32  # more, and their codes would not stay in the cache

    @classmethod
    def of(
        cls,
        plain: np.ndarray,
        is_category: np.ndarray,
        mixed: np.ndarray,
        anchors: np.ndarray,
        n_directions: int,
    ) -> "MixedView":
        """With no cuts yet. The first mixes are directions, and the others distances."""
        n_plain, (n_mixes, size) = len(plain), mixed.shape
        kinds = np.r_[
            np.where(is_category, CATEGORY, NUMBER),
            np.where(np.arange(n_mixes) < n_directions, DIRECTION, DISTANCE),
        ].astype(np.uint8)
        columns = np.zeros((len(kinds), max(size, 1)), np.int32)
        weights = np.zeros(columns.shape, np.float32)
        columns[:n_plain, 0] = plain
        columns[n_plain:, :size], weights[n_plain:, :size] = mixed, anchors
        sizes = np.where(kinds < DIRECTION, 1, size).astype(np.uint8)
        return cls(kinds, sizes, columns, weights, np.zeros((len(kinds), 0), np.float32))

    @classmethod
    def joined(cls, views: Sequence["MixedView"]) -> tuple["MixedView", list[np.ndarray]]:
        """One view with the features of all, and where each view's features are in it."""
        starts = np.cumsum([0, *(len(view.kinds) for view in views)])
        places = [np.arange(start, stop) for start, stop in pairwise(starts)]
        whole = cls(
            np.concatenate([view.kinds for view in views]),
            np.concatenate([view.sizes for view in views]),
            _stacked([view.columns for view in views], 0),
            _stacked([view.anchors for view in views], 0),
            _stacked([view.cuts for view in views], np.inf),
        )
        return whole, places

    def take(self, features: np.ndarray) -> "MixedView":
        return MixedView(*(getattr(self, part.name)[features] for part in fields(self)))

    def values(self, X: np.ndarray) -> np.ndarray:
        """(features, rows), from standardised rows."""
        return _values(
            np.ascontiguousarray(X.T), self.kinds, self.sizes, self.columns, self.anchors
        )

    def codes(self, X: np.ndarray) -> np.ndarray:
        """As a `Binner`'s, from standardised rows."""
        parts = self.kinds, self.sizes, self.columns, self.anchors, self.cuts
        return _codes(np.ascontiguousarray(X.T), *parts).T


def _stacked(tables: list[np.ndarray], padding: float) -> np.ndarray:
    shape = sum(map(len, tables)), max(table.shape[1] for table in tables)
    whole, start = np.full(shape, padding, tables[0].dtype), 0
    for table in tables:
        whole[start : start + len(table), : table.shape[1]] = table
        start += len(table)
    return whole


@inlined
def _measure(
    X: np.ndarray, kind: int, columns: np.ndarray, anchors: np.ndarray, start: int, out: np.ndarray
) -> None:
    """One feature, for the rows from `start` of X (columns, rows)."""
    if kind < DIRECTION:
        column = X[columns[0], start:]
        for i in range(len(out)):
            out[i] = column[i]
        return
    for i in range(len(out)):
        out[i] = 0
    for term in range(len(columns)):
        column, anchor = X[columns[term], start:], anchors[term]
        for i in range(len(out)):
            value = column[i] if column[i] == column[i] else np.float32(0)
            value = REACH if value > REACH else -REACH if value < -REACH else value
            out[i] += anchor * value if kind == DIRECTION else (value - anchor) * (value - anchor)


@kernel()
def _values(
    X: np.ndarray, kinds: np.ndarray, sizes: np.ndarray, columns: np.ndarray, anchors: np.ndarray
) -> np.ndarray:
    values = np.empty((len(kinds), X.shape[1]), np.float32)
    for j in range(len(kinds)):
        _measure(X, kinds[j], columns[j, : sizes[j]], anchors[j], np.int64(0), values[j])
    return values


@kernel()
def _codes(
    X: np.ndarray,
    kinds: np.ndarray,
    sizes: np.ndarray,
    columns: np.ndarray,
    anchors: np.ndarray,
    cuts: np.ndarray,
) -> np.ndarray:
    codes = np.empty((len(kinds), X.shape[1]), CODE)
    room, counts = np.empty(_ROWS_AT_ONCE, np.float32), np.empty(_ROWS_AT_ONCE, np.int32)
    for start in range(0, X.shape[1], _ROWS_AT_ONCE):
        values = room[: X.shape[1] - start]
        for j in range(len(kinds)):
            _measure(X, kinds[j], columns[j, : sizes[j]], anchors[j], start, values)
            out = codes[j, start:]
            if kinds[j] == CATEGORY:
                for i in range(len(values)):
                    out[i] = values[i]
                continue
            for i in range(len(values)):
                counts[i] = 1 if values[i] == values[i] else MISSING
            for cut in cuts[j]:
                for i in range(len(values) if cut < np.inf else 0):
                    counts[i] += values[i] > cut
            for i in range(len(values)):
                out[i] = counts[i]
    return codes
