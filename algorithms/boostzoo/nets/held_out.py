"""Rows that no network trains on, and how well probabilities fit them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

WORSE, FAR_WORSE = 1.0, 3.0  # in standard errors
_LEAST_ROWS = 10  # fewer cannot tell two networks apart
_MOST_ROWS = 5000  # more would slow each epoch, and tell little more


@dataclass(frozen=True)
class HeldOut:
    X: Any
    y: np.ndarray  # each row's class, or its probability of each class
    weights: np.ndarray

    @classmethod
    def sample(cls, X: Any, y: np.ndarray, weights: np.ndarray) -> "HeldOut | None":
        """Of these rows, enough to compare networks on; None if they are too few."""
        if len(y) < _LEAST_ROWS:
            return None
        rows = np.linspace(0, len(y) - 1, min(len(y), _MOST_ROWS)).astype(int)
        return cls(X[rows], y[rows], weights[rows] / weights[rows].sum())

    def losses(self, p: np.ndarray) -> np.ndarray:
        """Each row's Brier score. It is bounded, so a few wrong labels cannot decide its mean."""
        errors = p.copy()
        if self.y.ndim == 1:
            errors[np.arange(len(p)), self.y] -= 1
        else:
            errors -= self.y
        return np.square(errors).sum(axis=1)

    def worsening(self, before: np.ndarray, after: np.ndarray) -> float:
        """By how many standard errors the losses `after` exceed those `before`."""
        mean = self.weights @ (after - before)
        standard_error = np.linalg.norm(self.weights * (after - before - mean))
        return float(mean / (standard_error + 1e-12))
