"""The kernel expert: a smooth function of a row's distances from some of the training rows."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from boostzoo.boosters.noise_aware.basis import Basis
from boostzoo.boosters.noise_aware.lesson import Lesson
from boostzoo.boosters.noise_aware.ridge import fit_ridge

_RAMPS = 4
_FEWEST_LANDMARKS, _MOST_LANDMARKS = 100, 250  # for each model
_ROWS_A_LANDMARK = 16
_REACH = 3.5  # the typical distance between two rows, in the kernel's units
_LEAST_RELEVANCE = 0.1  # where a column's mean is 1
_FOCUS = 0.35  # the power of a column's relevance that stretches it


@dataclass(frozen=True)
class Kernel:
    basis: Basis
    stretches: np.ndarray  # (models, the basis's columns)
    landmarks: np.ndarray  # (models, landmarks, the basis's columns), stretched
    coefficients: np.ndarray  # (models, classes, landmarks)
    intercepts: np.ndarray  # (models, classes, 1)

    @classmethod
    def fit(cls, lesson: Lesson, seed: int) -> "Kernel":
        random, folds = np.random.default_rng(seed), lesson.folds
        basis = lesson.fit_basis(_RAMPS)
        columns = basis.transform(lesson.X).T
        stretches = _stretches(columns, basis, lesson)
        seen = folds.seen_by_each()
        wanted = np.clip(len(lesson.X) // _ROWS_A_LANDMARK, _FEWEST_LANDMARKS, _MOST_LANDMARKS)
        count = min(wanted, *map(len, seen))
        chosen = np.array([random.permutation(rows)[:count] for rows in seen])
        landmarks = columns.T[chosen] * stretches[:, None]

        likeness = _likeness(columns, stretches, landmarks)
        among_landmarks = np.take_along_axis(likeness, chosen[:, None], axis=2)
        means = likeness.mean(axis=2, keepdims=True)
        likeness -= means
        # Axes that are uncorrelated over the rows, and of length 1 in the kernel's own norm.
        jitter = 1e-3 * np.eye(count)
        axes = np.array(
            [
                eigh(rows @ rows.T, own + jitter)[1].T
                for rows, own in zip(likeness, among_landmarks, strict=True)
            ],
            np.float32,
        )
        fitted = fit_ridge(axes @ likeness, lesson)
        coefficients = fitted[..., :-1] @ axes
        intercepts = fitted[..., -1:] - coefficients @ means
        return cls(basis, stretches, landmarks, coefficients, intercepts)

    def scores(self, columns: np.ndarray, models: np.ndarray) -> np.ndarray:
        likeness = _likeness(columns, self.stretches[models], self.landmarks[models])
        return self.coefficients[models] @ likeness + self.intercepts[models]


def _likeness(columns: np.ndarray, stretches: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """(models, landmarks, rows), by Matérn's kernel of order 3/2."""
    distances = (-2 * landmarks * stretches[:, None]) @ columns
    distances += np.square(landmarks).sum(axis=2, keepdims=True)
    distances += (np.square(stretches) @ np.square(columns))[:, None]
    np.sqrt(distances.clip(0, 1600, out=distances), out=distances)
    falls = np.exp(-distances)
    distances += 1
    distances *= falls
    return distances


def _stretches(columns: np.ndarray, basis: Basis, lesson: Lesson) -> np.ndarray:
    """Columns count for more if they part the classes alone, or if that model's trees used them."""
    folds, variances = lesson.folds, columns.var(axis=1) + 1e-9
    members = (
        folds.weights[:, None]
        * np.eye(len(folds.prior), dtype=np.float32)[:, folds.labels.corrected]
    )
    sizes = members.sum(axis=2, keepdims=True) + 1e-9
    alone = (np.square(members @ columns.T) / sizes).sum(axis=1) / variances
    by_trees = lesson.gains[:, basis.features]
    relevance = _LEAST_RELEVANCE + (_relative(alone) + _relative(by_trees)) / 2
    stretches = relevance**_FOCUS
    typical = np.sqrt(2 * np.square(stretches) @ variances)[:, None]
    return (stretches * _REACH / typical).astype(np.float32)


def _relative(values: np.ndarray) -> np.ndarray:
    return values / (values.mean(axis=1, keepdims=True) + 1e-30)
