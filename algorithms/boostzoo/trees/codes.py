"""The table that trees read: a two-byte code for each value.

A gap is 0. An ordered feature's bins count up from 1, and so do a categorical feature's categories.
Dense codes are a plain array (rows, features).
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

CODE = np.uint16
MISSING = 0
MAX_BINS = 255
MAX_CATEGORIES = 65_000


@dataclass(frozen=True)
class SparseCodes:
    """The codes of a sparse matrix."""

    stored: sparse.csr_array  # of its stored values, with sorted indices
    zeros: np.ndarray  # each feature's code everywhere else

    @property
    def shape(self) -> tuple[int, int]:
        return self.stored.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> "SparseCodes":
        return replace(self, stored=self.stored[rows])


Codes = np.ndarray | SparseCodes
