"""Features to one-byte bin codes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from boostzoo.runtime.compiled import kernel

MISSING = 255
_COLUMNS_AT_ONCE = 16  # one cache line of each row
_WORTH_THREADS = 100_000  # values
_SAMPLE = 200_000  # rows that place the edges; more would not move them


@dataclass(frozen=True)
class Binner:
    """The upper edges of each feature's bins, padded with infinity to a power of two."""

    edges: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray, max_bins: int, threads: int) -> "Binner":
        edges = np.full((X.shape[1], 1 << (max_bins - 1).bit_length()), np.inf)
        if len(X) > _SAMPLE:
            X = X[np.sort(np.random.default_rng(0).choice(len(X), _SAMPLE, replace=False))]

        def place(part: slice, columns: np.ndarray) -> None:
            columns.sort()
            _place_edges(columns, max_bins, edges[part])

        _by_columns(X, place, threads)
        return cls(edges)

    def transform(self, X: np.ndarray, threads: int) -> np.ndarray:
        """Codes of shape (rows, features), stored column by column."""
        codes = np.empty(X.shape[::-1], np.uint8)
        _by_columns(
            X, lambda part, columns: _encode(columns, self.edges[part], codes[part]), threads
        )
        return codes.T


def _by_columns(X: np.ndarray, work: Callable[[slice, np.ndarray], None], threads: int) -> None:
    """Call `work` on copies of a few columns at a time."""

    def run(start: int) -> None:
        part = slice(start, start + _COLUMNS_AT_ONCE)
        work(part, np.array(X[:, part].T, np.result_type(X, np.float32), order="C"))

    with ThreadPoolExecutor(threads) as pool:
        each = pool.map if X.size > _WORTH_THREADS else map
        list(each(run, range(0, X.shape[1], _COLUMNS_AT_ONCE)))


@kernel()
def _place_edges(columns: np.ndarray, max_bins: int, edges: np.ndarray) -> None:
    """Cut each sorted column halfway between values, into bins of about equal size."""
    values, counts = np.empty(columns.shape[1]), np.empty(columns.shape[1])
    for feature in range(len(columns)):
        distinct, rows_left = 0, 0.0
        for value in columns[feature]:
            if np.isnan(value):
                break
            if distinct == 0 or value != values[distinct - 1]:
                values[distinct], counts[distinct] = value, 0
                distinct += 1
            counts[distinct - 1] += 1
            rows_left += 1

        # A very common value fills one bin only, which leaves the other bins to the rest.
        for _ in range(8):
            cap, rows_left = max(1.0, rows_left / max_bins), 0.0
            for i in range(distinct):
                counts[i] = min(counts[i], cap)
                rows_left += counts[i]

        placed, filled = 0, 0.0
        for i in range(distinct - 1):
            filled += counts[i]
            bins_left = max_bins - placed
            full = filled + counts[i + 1] / 2 > rows_left / bins_left
            if bins_left > 1 and (full or distinct - i <= bins_left):
                middle = values[i] / 2 + values[i + 1] / 2
                edges[feature, placed] = middle if middle < values[i + 1] else values[i]
                placed, rows_left, filled = placed + 1, rows_left - filled, 0.0


@kernel()
def _encode(columns: np.ndarray, edges: np.ndarray, codes: np.ndarray) -> None:
    """Binary search with no branches."""
    for feature in range(len(columns)):
        column, edge, codes_here = columns[feature], edges[feature], codes[feature]
        first_step = len(edge) // 2
        while first_step and edge[first_step - 1] == np.inf:
            first_step //= 2
        for i in range(len(column)):
            code, step = 0, first_step
            while step:
                code += step * (column[i] > edge[np.uint64(code + step - 1)])
                step >>= 1
            codes_here[i] = MISSING if np.isnan(column[i]) else code
