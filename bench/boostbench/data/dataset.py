"""A parsed data set, and its split into training and test rows."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from boostzoo.folds import deal

_TEST_SHARE = 0.3


@dataclass(frozen=True)
class Dataset:
    X: Any  # (rows, features), or images (rows, channels, height, width), or their files
    y: np.ndarray  # positions in `classes`
    classes: np.ndarray  # as text
    n_train: int  # rows from here on are the fixed test rows, if there are any
    n_held_out: int = 0  # the last training rows, which networks are to measure errors on
    folds: np.ndarray | None = None  # each row's fold, where the source prescribes them
    columns: dict[str, list[str]] = field(default_factory=dict)  # each with its categories, if any
    places: np.ndarray | None = None  # where a user finds each row: its number or its file
    notes: tuple[str, ...] = ()  # how the source was understood

    @classmethod
    def of(cls, X: Any, labels: Any, n_train: int | None = None, **more: Any) -> "Dataset":
        classes, y = np.unique(labels, return_inverse=True)
        return cls(X, y, classes.astype(str), len(y) if n_train is None else n_train, **more)

    @property
    def has_test_rows(self) -> bool:
        return self.n_train < len(self.y)

    @property
    def streamed(self) -> bool:
        return not isinstance(self.X, np.ndarray)

    @property
    def content(self) -> np.ndarray:
        """What tells the rows apart: their values, or the hashes of their files."""
        return self.X.records["hash"] if self.streamed else self.X

    def hash(self) -> str:
        described = self.X.shape, self.X.dtype.str, self.classes.tolist(), self.n_train
        hashed = hashlib.sha256(repr(described).encode())
        hashed.update(np.ascontiguousarray(self.content).data)
        for numbers in self.y, self.folds, self.n_held_out or None:
            hashed.update(b"" if numbers is None else np.array(numbers, "<i8").tobytes())
        return hashed.hexdigest()[:20]

    def split(self, seed: int, fold: tuple[int, int] | None) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the training rows and of the test rows."""
        if self.has_test_rows:
            is_test = np.arange(len(self.y)) >= self.n_train
        elif fold:
            is_test = (deal(self.y, fold[1], seed) if self.folds is None else self.folds) == fold[0]
        else:
            is_test = deal(self.y, 10, seed) < 10 * _TEST_SHARE
        return np.flatnonzero(~is_test), np.flatnonzero(is_test)
