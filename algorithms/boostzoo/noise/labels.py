"""What is known of the training rows' classes: a label for each, and the truth for a few."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from boostzoo.base import Task
from boostzoo.runtime.arrays import on_host

UNCHECKED = -1


@dataclass(frozen=True)
class Labels:
    """Classes count from 0."""

    n_classes: int
    given: np.ndarray
    weights: np.ndarray  # on any scale
    true: np.ndarray  # or UNCHECKED
    chances: np.ndarray  # that a checked row had of being drawn; 1 for one picked by hand

    @classmethod
    def unchecked(cls, given: np.ndarray, n_classes: int, weights: Any = None) -> "Labels":
        weights = np.ones(len(given)) if weights is None else weights
        return cls(n_classes, given, weights, np.full(len(given), UNCHECKED), np.ones(len(given)))

    @property
    def checked(self) -> np.ndarray:
        return self.true != UNCHECKED

    @property
    def corrected(self) -> np.ndarray:
        return np.where(self.checked, self.true, self.given)

    def take(self, rows: np.ndarray) -> "Labels":
        parts = self.given, self.weights, self.true, self.chances
        return Labels(self.n_classes, *(part[rows] for part in parts))

    def support(self, matrix: np.ndarray) -> np.ndarray:
        """(rows, classes): how likely what is known of a row would be, were that its class.

        `matrix[true, given]` is the chance that a row of one class gets the other's label.
        """
        support = matrix.T[self.given]
        support[self.checked] = np.eye(self.n_classes)[self.true[self.checked]]
        return support

    def posterior(self, p: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """Of each row's true class, from probabilities `p` that did not see its label."""
        joint = np.maximum(p, 1e-12) * self.support(matrix)
        return joint / joint.sum(axis=1, keepdims=True)


def read_labels(
    task: Task[Any], classes: np.ndarray, true_labels: Any, check_chances: Any
) -> Labels:
    """The last two are the caller's, by position among the caller's rows."""
    labels = Labels.unchecked(on_host(task.y), task.n_classes, on_host(task.weights))
    n_rows = len(task.kept)
    answers = _by_position("true_labels", true_labels, n_rows)
    drawn = _by_position("check_chances", check_chances, n_rows)
    true, chances = np.full(n_rows, UNCHECKED), np.ones(n_rows)
    number_of = {label: number for number, label in enumerate(classes.tolist())}
    for row, label in answers.items():
        if label not in number_of:
            raise ValueError(f"true_labels gives row {row} {label!r}, which is no class of y.")
        true[row] = number_of[label]
    for chance in drawn.values():
        if not isinstance(chance, Real) or not 0 < float(chance) <= 1:
            raise ValueError(f"check_chances must be above 0 and at most 1, not {chance!r}.")

    answered = [row for row in drawn if row in answers]
    if answers and not answered:
        _warn_of_bias("The checked rows come with no check_chances")
    elif len(answered) < len(drawn):
        _warn_of_bias(f"Only {len(answered)} of the {len(drawn)} rows drawn have a true label")
    for row in answered:  # the others are taken to have been skipped at random
        chances[row] = drawn[row] * len(answered) / len(drawn)
    return replace(labels, true=true[task.kept], chances=chances[task.kept])


def _by_position(name: str, given: Any, n_rows: int) -> Mapping[int, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise ValueError(f"{name} must be a dict, with positions in X as its keys.")
    for row in given:
        if not isinstance(row, Integral) or not 0 <= int(row) < n_rows:
            raise ValueError(f"{name} names row {row!r}, but positions run from 0 to {n_rows - 1}.")
    return given


def _warn_of_bias(cause: str) -> None:
    warnings.warn(f"{cause}. They help training, but the noise rate may be biased.", stacklevel=2)
