"""Dense and sparse codes in the one form that kernels take."""

from typing import NamedTuple

import numpy as np

from boostzoo.runtime.compiled import inlined
from boostzoo.trees.codes import CODE, SparseCodes

_NO_COLUMNS, _NO_CODES = np.zeros((0, 0), CODE), np.zeros(0, CODE)
_NO_STARTS, _NO_FEATURES = np.zeros(0, np.int64), np.zeros(0, np.int32)


class Table(NamedTuple):
    """Either `columns` is empty or all the rest is."""

    columns: np.ndarray  # (features, rows)
    starts: np.ndarray  # (rows + 1,) of each row's part of the next two
    features: np.ndarray
    stored: np.ndarray
    zeros: np.ndarray


def as_table(codes: np.ndarray | SparseCodes) -> Table:
    if isinstance(codes, SparseCodes):
        starts = codes.stored.indptr.astype(np.int64)
        features = codes.stored.indices.astype(np.int32, copy=False)
        return Table(_NO_COLUMNS, starts, features, codes.stored.data, codes.zeros)
    columns = np.ascontiguousarray(codes.T, CODE)
    return Table(columns, _NO_STARTS, _NO_FEATURES, _NO_CODES, _NO_CODES)


@inlined
def is_sparse(table: Table) -> bool:
    return len(table.starts) > 0


@inlined
def sparse_code(table: Table, row: int, feature: int) -> int:
    at, span = table.starts[row], table.starts[row + 1] - table.starts[row]
    while span > 1:
        half = span >> 1
        at += half * (table.features[np.uint64(at + half)] <= feature)
        span -= half
    return table.stored[at] if span and table.features[at] == feature else table.zeros[feature]
