"""The additive expert: each column has an effect of its own, and they add up."""

from dataclasses import dataclass

import numpy as np

from boostzoo.boosters.noise_aware.basis import Basis
from boostzoo.boosters.noise_aware.lesson import Lesson
from boostzoo.boosters.noise_aware.ridge import fit_ridge

_RAMPS = 8


@dataclass(frozen=True)
class Additive:
    basis: Basis
    coefficients: np.ndarray  # (models, classes, the basis's columns)
    intercepts: np.ndarray  # (models, classes, 1)

    @classmethod
    def fit(cls, lesson: Lesson, seed: int) -> "Additive":
        basis = lesson.fit_basis(_RAMPS)
        columns = basis.transform(lesson.X).T
        variances, axes = np.linalg.eigh((columns @ columns.T).astype(float))
        axes = axes[:, variances >= 1e-6 * variances[-1]].T.astype(np.float32)
        fitted = fit_ridge((axes @ columns)[None], lesson)
        return cls(basis, fitted[..., :-1] @ axes, fitted[..., -1:])

    def scores(self, columns: np.ndarray, models: np.ndarray) -> np.ndarray:
        return self.coefficients[models] @ columns + self.intercepts[models]
