"""An expert that is not made of trees. It is fitted whole, in one round."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from boostzoo.boosters.noise_aware.basis import Basis
from boostzoo.boosters.noise_aware.folds import Folds
from boostzoo.boosters.noise_aware.kernel import Kernel
from boostzoo.boosters.noise_aware.lesson import Lesson
from boostzoo.boosters.noise_aware.linear import Additive
from boostzoo.boosters.noise_aware.network import Network

MOST_FEATURES = 2000  # the additive expert's time grows with their cube
_ROWS_AT_ONCE = 2048


class Smooth(Protocol):
    @property
    def basis(self) -> Basis: ...

    @classmethod
    def fit(cls, lesson: Lesson, seed: int) -> Self: ...

    def scores(self, columns: np.ndarray, models: np.ndarray) -> np.ndarray:
        """(models, classes, rows), from the basis's (columns, rows)."""


# With the most rows that each learns from, for its time and memory. The slowest is first.
KINDS: dict[str, tuple[type[Smooth], int]] = {
    "network": (Network, 100_000),
    "kernel": (Kernel, 15_000),
    "additive": (Additive, 50_000),
}


@dataclass(frozen=True)
class SmoothModels:
    """As `TreeModels`, but with one round."""

    smooth: Smooth
    shares: np.ndarray
    prior: np.ndarray

    def add_to(self, scores: np.ndarray, X: np.ndarray, start: int, stop: int) -> None:
        models = np.flatnonzero(self.shares)
        # In single precision, a row's scores would depend on its place among the others.
        each = self.smooth.scores(self.smooth.basis.transform(X).T.astype(float), models)
        scores += np.einsum("f,fkn->nk", self.shares[models], each) - self.prior


class SmoothExpert:
    """It offers what a finished `TreeExpert` does."""

    rounds = 1

    def __init__(self, name: str, lesson: Lesson, seed: int) -> None:
        (kind, most_rows), folds = KINDS[name], lesson.folds
        smooth = kind.fit(_sampled(lesson, most_rows, seed), seed)
        self.fitted = SmoothModels(smooth, folds.shares, folds.prior)
        self.held_out = np.zeros(lesson.support.T.shape, np.float32)
        for model in range(folds.n_models - 1):
            unseen = folds.unseen_by(model)
            for rows in np.array_split(unseen, 1 + len(unseen) // _ROWS_AT_ONCE):
                columns = smooth.basis.transform(lesson.X[rows]).T
                self.held_out[rows] = smooth.scores(columns, np.array([model]))[0].T


def _sampled(lesson: Lesson, most_rows: int, seed: int) -> Lesson:
    if len(lesson.X) <= most_rows:
        return lesson
    rows = np.sort(np.random.default_rng(seed).permutation(len(lesson.X))[:most_rows])
    folds = Folds(lesson.folds.labels.take(rows), lesson.folds.fold_of[rows])
    return Lesson(lesson.X[rows], lesson.n_categories, folds, lesson.support[:, rows], lesson.gains)
