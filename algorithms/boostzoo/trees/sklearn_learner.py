"""Any scikit-learn classifier that takes weights, as a weak learner in place of the trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from boostzoo.trees.backend import Backend, Lookup
from boostzoo.trees.tree import by_class

MAX_PAIR_CELLS = 500_000_000


def _pair_table(X: np.ndarray, labels: np.ndarray, n_classes: int) -> np.ndarray:
    """Each row's features, then its label, one-hot."""
    return np.hstack([X, np.eye(n_classes, dtype=np.float32)[labels]])


@dataclass(frozen=True)
class ClassVoter:
    estimator: Any

    def predict(self, X: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        return self.estimator.predict(X if rows is None else X[rows])

    def add_to(self, scores: np.ndarray, X: np.ndarray, vote: float) -> None:
        scores[np.arange(len(X)), self.predict(X)] += vote


@dataclass(frozen=True)
class LabelVoter:
    """A binary classifier of (row, label) pairs. Two classes may have the one label."""

    estimator: Any
    n_classes: int
    smoothing: float | None

    def predict(self, X: np.ndarray) -> np.ndarray:
        labels = (np.full(len(X), label) for label in range(self.n_classes))
        return np.column_stack([self._vote(_pair_table(X, k, self.n_classes)) for k in labels])

    def add_to(self, scores: np.ndarray, X: np.ndarray, vote: float) -> None:
        scores += vote * by_class(self.predict(X))

    def _vote(self, pairs: np.ndarray) -> np.ndarray:
        if not self.smoothing:
            return self.estimator.predict(pairs)
        up = self.estimator.predict_proba(pairs) @ (self.estimator.classes_ > 0)
        return np.log((up + self.smoothing) / (1 - up + self.smoothing)) / 2


@dataclass(frozen=True)
class SklearnLearner:
    """Offers the methods of `TreeLearner`."""

    backend: Backend
    estimator: Any
    X: np.ndarray

    def fit_classes(
        self, y: np.ndarray, weights: np.ndarray, seed: int, rows: np.ndarray | None = None
    ) -> ClassVoter:
        return ClassVoter(self._fit(self.X if rows is None else self.X[rows], y, weights, seed))

    def fit_signs(
        self, signed: np.ndarray, seed: int, smoothing: float | None = None
    ) -> LabelVoter:
        rows, labels = np.nonzero(signed)
        voter = self.fit_pairs(rows, labels, signed[rows, labels], signed.shape[1], seed)
        return LabelVoter(voter.estimator, voter.n_classes, smoothing)

    def fit_pairs(
        self, rows: Any, labels: np.ndarray, signed: np.ndarray, n_classes: int, seed: int
    ) -> LabelVoter:
        rows = np.arange(len(self.X)) if rows is None else rows
        if (cells := len(rows) * (self.X.shape[1] + n_classes)) > MAX_PAIR_CELLS:
            raise ValueError(
                f"With estimator=, the table of (row, label) pairs would have {cells:,} cells; the "
                f"limit is {MAX_PAIR_CELLS:,}. The built-in trees need no such table."
            )
        pairs, weights = _pair_table(self.X[rows], labels, n_classes), np.abs(signed)
        # A mean weight of 1, as regularised learners expect.
        fitted = self._fit(pairs, np.where(signed > 0, 1, -1), weights / weights.mean(), seed)
        return LabelVoter(fitted, n_classes, None)

    def fit_values(self, targets: np.ndarray, weights: np.ndarray, seed: int) -> Any:
        raise ValueError("This booster fits numbers, which a classifier as estimator cannot.")

    def outputs(self, voter: LabelVoter) -> Lookup:
        return Lookup(voter.predict(self.X), np.arange(len(self.X), dtype=np.uint32))

    def predict(self, voter: ClassVoter | LabelVoter) -> np.ndarray:
        return voter.predict(self.X)

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, seed: int) -> Any:
        estimator = clone(self.estimator)
        seeded = [name for name in estimator.get_params() if name.endswith("random_state")]
        estimator.set_params(**dict.fromkeys(seeded, seed))
        return estimator.fit(X, y, sample_weight=weights)
