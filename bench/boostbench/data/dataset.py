"""A parsed data set, and its split into training and test rows."""

import hashlib
from dataclasses import dataclass

import numpy as np

_TEST_SHARE = 0.3


@dataclass(frozen=True)
class Dataset:
    X: np.ndarray  # (rows, features), or images (rows, channels, height, width)
    y: np.ndarray  # positions in `classes`
    classes: np.ndarray  # as text
    n_train: int  # rows from here on are the fixed test rows, if there are any

    @property
    def has_test_rows(self) -> bool:
        return self.n_train < len(self.y)

    def hash(self) -> str:
        described = self.X.shape, self.X.dtype.str, self.classes.tolist(), self.n_train
        hashed = hashlib.sha256(repr(described).encode())
        hashed.update(np.ascontiguousarray(self.X).data)
        hashed.update(self.y.astype("<i8").data)
        return hashed.hexdigest()[:20]

    def split(self, seed: int, fold: tuple[int, int] | None) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the training rows and of the test rows."""
        if self.has_test_rows:
            is_test = np.arange(len(self.y)) >= self.n_train
        elif fold:
            is_test = deal(self.y, fold[1], seed) == fold[0]
        else:
            is_test = deal(self.y, 10, seed) < 10 * _TEST_SHARE
        return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def deal(y: np.ndarray, hands: int, seed: int) -> np.ndarray:
    """Each row's hand, when every class in turn is shuffled and dealt out like cards."""
    shuffled = np.random.default_rng([seed, 1]).permutation(len(y))
    hand = np.empty(len(y), int)
    hand[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % hands
    return hand
