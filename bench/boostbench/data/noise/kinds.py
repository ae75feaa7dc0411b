"""The kinds of label noise. A changed label always goes to another class."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator

from boostbench.data.dataset import Dataset


class Kind(Protocol):
    def labels(self, data: Dataset, rows: np.ndarray, random: Generator) -> np.ndarray:
        """New labels for `rows`, whose true classes are `data.y[rows]`."""


@dataclass(frozen=True)
class Symmetric:
    """An exact share of the rows, each to any other class."""

    rate: float

    def labels(self, data: Dataset, rows: np.ndarray, random: Generator) -> np.ndarray:
        y, n_classes = data.y[rows], len(data.classes)
        chosen = random.permutation(len(y))[: round(self.rate * len(y))]
        y[chosen] = (y[chosen] + random.integers(1, n_classes, len(y))[chosen]) % n_classes
        return y


@dataclass(frozen=True)
class Matrix:
    """A share of class i is labelled j. Counts are rounded to the nearest."""

    shares: np.ndarray

    def labels(self, data: Dataset, rows: np.ndarray, random: Generator) -> np.ndarray:
        y, classes = data.y[rows], np.arange(len(self.shares))
        order, noisy = random.permutation(len(y)), y.copy()
        for label, shares in enumerate(self.shares):
            own = order[y[order] == label]
            exact = len(own) * shares * (classes != label)
            counts = np.rint(exact).astype(int)
            while counts.sum() > len(own):  # rounding up asked for more rows than there are
                counts[(counts - exact).argmax()] -= 1
            noisy[own[: counts.sum()]] = np.repeat(classes, counts)
        return noisy


@dataclass(frozen=True)
class Pair:
    """A share of each class goes to the next one."""

    rate: float

    def labels(self, data: Dataset, rows: np.ndarray, random: Generator) -> np.ndarray:
        to_next = np.roll(np.eye(len(data.classes)), 1, axis=1)
        return Matrix(self.rate * to_next).labels(data, rows, random)


@dataclass(frozen=True)
class OneWay:
    """A share of the rarest class gets the commonest class's label, as a missed fraud does."""

    rate: float

    def labels(self, data: Dataset, rows: np.ndarray, random: Generator) -> np.ndarray:
        present, counts = np.unique(data.y[rows], return_counts=True)
        rarest, *_, commonest = present[np.argsort(counts, kind="stable")]
        shares = np.zeros((len(data.classes), len(data.classes)))
        shares[rarest, commonest] = self.rate
        return Matrix(shares).labels(data, rows, random)


class Lopsided:
    """One-way at 30% with two classes, and pair-flip at 20% with more."""

    def labels(self, data: Dataset, rows: np.ndarray, random: Generator) -> np.ndarray:
        kind = OneWay(0.3) if len(data.classes) == 2 else Pair(0.2)
        return kind.labels(data, rows, random)


class Recorded:
    """The label that a person gave. Where several did, one is drawn."""

    def labels(self, data: Dataset, rows: np.ndarray, random: Generator) -> np.ndarray:
        assert data.votes is not None  # the plan has seen to that
        votes = data.votes[rows]
        drawn = np.where(votes >= 0, random.random(votes.shape), -1).argmax(axis=1)
        labels = votes[np.arange(len(rows)), drawn]
        return np.where(labels >= 0, labels, data.y[rows])
