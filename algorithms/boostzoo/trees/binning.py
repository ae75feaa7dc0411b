"""Values to codes."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import prange
from scipy import sparse

from boostzoo.runtime.compiled import RowPass, count_parts, inlined, kernel, part_of
from boostzoo.trees.codes import CODE, MAX_BINS, MAX_CATEGORIES, MISSING, Codes, SparseCodes
from boostzoo.trees.edges import Sorted, place_edges

_SAMPLE = 200_000  # rows that place the edges; more would not move them
_TELLING = 8  # one bin in this many may be spent on a telling cut
_MANY_CATEGORIES = 32
_COLUMNS_AT_ONCE = 16  # one cache line of each row
_ROWS_AT_ONCE = 256
_WORTH_THREADS = 50_000  # values


@dataclass(frozen=True)
class Binner:
    """Makes a column of codes of each feature, and then a second of each with many categories.

    The second bins the categories by how common they are, and is cut like any ordered feature.
    Where most are too rare to judge one by one, that is what a tree can still learn from.
    """

    # Each column's part is the code of each category, or the upper edges of its bins, padded with
    # infinity to one short of a power of two.
    tables: np.ndarray
    starts: np.ndarray  # (columns + 1,)
    features: np.ndarray  # that each column is made of
    has_edges: np.ndarray
    n_categories: np.ndarray  # each column's highest code if it is split by set, and otherwise 0

    @classmethod
    def fit(
        cls, X: Any, y: np.ndarray, n_categories: np.ndarray, max_bins: int, threads: int
    ) -> "Binner":
        """`n_categories` is as in a `Task`."""
        features = np.r_[np.arange(X.shape[1]), np.flatnonzero(n_categories > _MANY_CATEGORIES)]
        has_edges = ~splits_by_set(n_categories[features])
        ordered = np.flatnonzero(has_edges)
        edges, sizes = find_edges(X, y, ordered, max_bins, max_bins // _TELLING, threads)

        lengths = n_categories[features].astype(np.int64)
        lengths[ordered] = (1 << np.frexp(sizes)[1]) - 1
        starts = np.r_[0, np.cumsum(lengths)]
        tables, highest = np.full(starts[-1], np.inf), np.zeros(len(features), np.int64)
        shifts = starts[ordered] - (np.cumsum(sizes) - sizes)
        tables[np.arange(len(edges)) + shifts.repeat(sizes)] = edges
        for column in np.flatnonzero(~has_edges):
            counts = count_categories(X[:, features[column]], lengths[column])
            if column < X.shape[1]:
                codes = category_codes(counts)
                highest[column] = max(1, codes.max())
            else:
                codes = _bin_by_count(counts, max_bins)
            tables[starts[column] : starts[column + 1]] = codes
        return cls(tables, starts, features, has_edges, highest)

    def transform(self, X: Any, threads: int) -> Codes:
        """Dense codes are stored column by column. A sparse matrix has no categories."""
        if isinstance(X, np.ndarray):
            codes = np.empty((len(self.features), len(X)), CODE)
            how = self.tables, self.starts, self.features, self.has_edges
            _encode(threads, count_parts(X.size), X, *how, codes)
            return codes.T
        X, features = _tidy(sparse.csr_array(X)), np.arange(X.shape[1])
        stored, zeros = self._code_each(X.data, X.indices), self._code_each(0 * features, features)
        return SparseCodes(sparse.csr_array((stored, X.indices, X.indptr), X.shape), zeros)

    def _code_each(self, values: np.ndarray, features: np.ndarray) -> np.ndarray:
        codes, features = np.empty(len(values), CODE), features.astype(np.int32, copy=False)
        _encode_each(values.astype(float), features, self.tables, self.starts, codes)
        return codes


def splits_by_set(n_categories: np.ndarray) -> np.ndarray:
    """Two categories are left as numbers, since a cut can part them and their gaps in any way."""
    return n_categories > 2


def count_categories(column: np.ndarray, n_categories: int) -> np.ndarray:
    return np.bincount(column[~np.isnan(column)].astype(np.intp), minlength=n_categories)


def category_codes(counts: np.ndarray) -> np.ndarray:
    """Each category's code, the commonest first. Those that get none count as gaps."""
    # Among many, a category of one row is as good as unseen, and so shows how to treat those.
    least = 2 if np.count_nonzero(counts) > MAX_BINS else 1
    kept = np.argsort(-counts, kind="stable")[: min(np.sum(counts >= least), MAX_CATEGORIES)]
    codes = np.full(len(counts), MISSING, CODE)
    codes[kept] = 1 + np.arange(len(kept))
    return codes


def _bin_by_count(counts: np.ndarray, max_bins: int) -> np.ndarray:
    """Each category's bin, among bins of about equal size from the commonest to the rarest."""
    codes = category_codes(counts)
    rows = np.bincount(codes, counts)[1:]
    steps = (np.cumsum(rows) - rows) * max_bins // max(1, rows.sum())
    return np.r_[MISSING, 1 + np.unique(steps, return_inverse=True)[1]][codes]


def find_edges(
    X: Any, y: np.ndarray, columns: np.ndarray, max_bins: int, n_telling: int, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """As `place_edges`, for some columns of a table."""
    if sparse.issparse(X):
        X = sparse.csr_array(X)
    if len(y) > _SAMPLE:
        rows = np.sort(np.random.default_rng(0).choice(len(y), _SAMPLE, replace=False))
        X, y = X.take(rows, axis=0) if isinstance(X, np.ndarray) else X[rows], y[rows]
    classes, n_classes = y.astype(np.int32), int(y.max()) + 1

    def place(some: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sort = _sort_sparse if sparse.issparse(X) else _sort_dense
        return place_edges(sort(X[:, some], classes), n_classes, max_bins, n_telling)

    if sparse.issparse(X) or len(columns) == 0:
        return place(columns)
    batches = np.array_split(columns, max(threads, -(-len(columns) // _COLUMNS_AT_ONCE)))
    with ThreadPoolExecutor(threads) as pool:
        each = pool.map if X.size > _WORTH_THREADS else map
        edges, sizes = zip(*each(place, batches), strict=True)
    return np.concatenate(edges), np.concatenate(sizes)


def _sort_dense(X: np.ndarray, classes: np.ndarray) -> Sorted:
    columns = np.array(X.T, np.result_type(X, np.float32), order="C")
    np.fmin(columns, np.inf, out=columns)  # with no NaN among them, numpy sorts by vectors
    order = columns.argsort()
    columns.sort()
    starts = np.arange(len(columns) + 1) * len(X)
    return Sorted(columns.ravel(), classes.take(order).ravel(), starts, len(X))


def _sort_sparse(X: Any, classes: np.ndarray) -> Sorted:
    X = _tidy(X).tocsc()
    values = np.fmin(X.data, np.inf, dtype=float)
    order = np.lexsort((values, np.arange(X.shape[1]).repeat(np.diff(X.indptr))))
    return Sorted(values[order], classes[X.indices[order]], X.indptr.astype(np.int64), X.shape[0])


def _tidy(X: sparse.csr_array) -> sparse.csr_array:
    """With sorted indices and no repeats. The caller's matrix is left as it was."""
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


@RowPass
def _encode(
    n_parts: int,
    X: np.ndarray,
    tables: np.ndarray,
    starts: np.ndarray,
    features: np.ndarray,
    has_edges: np.ndarray,
    codes: np.ndarray,
) -> None:
    for part in prange(n_parts):
        span, room = part_of(len(X), part, n_parts), np.empty(_ROWS_AT_ONCE)
        for start in range(span.start, span.stop, _ROWS_AT_ONCE):
            rows = X[start : min(start + _ROWS_AT_ONCE, span.stop)]
            for column in range(len(codes)):
                values, feature = room[: len(rows)], np.uint64(features[column])
                for i in range(len(rows)):
                    values[i] = rows[i, feature]
                table = tables[starts[column] : starts[column + 1]]
                if has_edges[column]:
                    _search(values, table, codes[column][start:])
                else:
                    _look_up(values, table, codes[column][start:])


@kernel()
def _encode_each(
    values: np.ndarray,
    features: np.ndarray,
    tables: np.ndarray,
    starts: np.ndarray,
    codes: np.ndarray,
) -> None:
    for i, feature in enumerate(features):
        table = tables[starts[feature] : starts[feature + 1]]
        _search(values[i : i + 1], table, codes[i:])


@inlined
def _look_up(values: np.ndarray, table: np.ndarray, codes: np.ndarray) -> None:
    for i in range(len(values)):
        codes[i] = table[int(values[i])] if 0 <= values[i] < len(table) else MISSING


@inlined
def _search(values: np.ndarray, table: np.ndarray, codes: np.ndarray) -> None:
    """A binary search with no branches, and a step at a time for all the values."""
    for i in range(len(values)):
        codes[i] = 0
    step = (len(table) + 1) // 2
    while step:
        edges = table[step - 1 :]
        for i in range(len(values)):
            codes[i] += step * (values[i] > edges[codes[i]])
        step >>= 1
    for i in range(len(values)):
        codes[i] = codes[i] + 1 if values[i] == values[i] else MISSING
