"""Families of noise matrices. `matrix[true, given]` is the chance that a class gets a label."""

from dataclasses import dataclass

import numpy as np

from boostzoo.noise.labels import Labels

_MOST_RANDOM = 0.9  # of the labels; past that, nothing is left to learn from
_MOST_TO_PARTNER = 0.45  # with more, the partner could as well be the true class
_MOST_IF_CHECKED = 0.9
_UNCHECKED_SAY = 0.25  # in choosing partners, of a row that is surely of its class


def symmetric(rate: float, n_classes: int) -> np.ndarray:
    """A wrong label is any other class alike."""
    return np.where(np.eye(n_classes, dtype=bool), 1 - rate, rate / (n_classes - 1))


@dataclass(frozen=True)
class Fixed:
    """One matrix, with no rates to fit."""

    known: np.ndarray

    def limits(self) -> np.ndarray:
        """The most that each rate can be. The least is 0."""
        return np.zeros(0)

    def matrix(self, rates: np.ndarray) -> np.ndarray:
        return self.known

    def slopes(self, by_entry: np.ndarray) -> np.ndarray:
        """A loss's slope in each rate, from its slope in each entry of the matrix."""
        return np.zeros(0)


@dataclass(frozen=True)
class Symmetric:
    """One rate for all classes."""

    n_classes: int

    def limits(self) -> np.ndarray:
        return np.array([_MOST_RANDOM * (1 - 1 / self.n_classes)])

    def matrix(self, rates: np.ndarray) -> np.ndarray:
        return symmetric(rates[0], self.n_classes)

    def slopes(self, by_entry: np.ndarray) -> np.ndarray:
        right = by_entry.trace()
        return np.array([(by_entry.sum() - right) / (self.n_classes - 1) - right])


@dataclass(frozen=True)
class Lopsided:
    """A symmetric rate, and then for each class a further rate at which it is taken for another."""

    partners: np.ndarray  # that other class
    most: float

    @classmethod
    def likeliest(cls, p: np.ndarray, labels: Labels) -> "Lopsided":
        """A class's partner is the wrong label that its checked and its surest rows have most."""
        K, sample = labels.n_classes, labels.take(labels.checked)
        counts = np.zeros((K, K))
        np.add.at(counts, (p.argmax(axis=1), labels.given), _UNCHECKED_SAY * p.max(axis=1) ** 4)
        np.add.at(counts, (sample.true, sample.given), 1 / sample.chances)
        np.fill_diagonal(counts, -1)
        return cls(
            counts.argmax(axis=1), _MOST_IF_CHECKED if len(sample.true) else _MOST_TO_PARTNER
        )

    @property
    def _base(self) -> Symmetric:
        return Symmetric(len(self.partners))

    def limits(self) -> np.ndarray:
        return np.r_[self._base.limits(), np.full(len(self.partners), self.most)]

    def matrix(self, rates: np.ndarray) -> np.ndarray:
        matrix, classes = self._base.matrix(rates), np.arange(len(self.partners))
        moved = np.minimum(rates[1:], matrix.diagonal())
        matrix[classes, classes] -= moved
        matrix[classes, self.partners] += moved
        return matrix

    def slopes(self, by_entry: np.ndarray) -> np.ndarray:
        to_partner = by_entry[np.arange(len(self.partners)), self.partners] - by_entry.diagonal()
        return np.r_[self._base.slopes(by_entry), to_partner]


Family = Fixed | Symmetric | Lopsided
