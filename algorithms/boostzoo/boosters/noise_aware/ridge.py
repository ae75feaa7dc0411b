"""Logistic regression for every fold at once, with the penalty that suits the held-out rows."""

import numpy as np

from boostzoo.boosters.noise_aware.lesson import Lesson
from boostzoo.noise.likelihood import probabilities

_FIRST_PENALTY = 0.1  # of the largest curvature
_EASING = 0.8  # of the penalty, at each step
_MOST_STEPS, _PATIENCE = 90, 6


def fit_ridge(features: np.ndarray, lesson: Lesson) -> np.ndarray:
    """Coefficients (models, classes, features + 1), of which the last is the intercept.

    `features` is (models or 1, features, rows). They are centred and uncorrelated, so the curvature
    is nearly diagonal, and one conjugate-gradient step keeps up with each easing of the penalty.
    """
    folds, (_, n_features, n_rows) = lesson.folds, features.shape
    features = np.concatenate([features, np.ones((len(features), 1, n_rows), np.float32)], axis=1)
    variances, weights = np.square(features).mean(axis=2)[:, None], folds.weights[:, None]
    penalty = np.zeros_like(variances)
    largest = variances[..., :n_features].max(axis=2, keepdims=True) + 1e-20
    penalty[..., :n_features] = _FIRST_PENALTY * n_rows * largest / len(folds.prior)

    coefficients = np.zeros((folds.n_models, len(folds.prior), n_features + 1), np.float32)
    coefficients[..., -1] = folds.prior
    scores, direction = _times(coefficients, features), np.zeros_like(coefficients)
    last_gradient, last_slope = direction, np.float32(1)
    best, least, best_step = coefficients, np.inf, 0
    for step in range(_MOST_STEPS):
        p = probabilities(scores)
        gradient = _times(lesson.gradient(p), features.transpose(0, 2, 1)) - penalty * coefficients
        curvature = (p * (1 - p) * weights).sum(axis=2, keepdims=True) + 1e-3
        newton = gradient / (curvature * variances + penalty)
        slope = _dot(gradient, newton)
        direction = (
            newton + np.maximum(0, slope - _dot(last_gradient, newton)) / last_slope * direction
        )
        last_gradient, last_slope = gradient, slope + 1e-20

        change = _times(direction, features)
        centred = change - (p * change).sum(axis=1, keepdims=True)
        bend = _dot(p * weights * centred, centred) + _dot(penalty * direction, direction)
        length = _dot(gradient, direction) / (bend + 1e-20)
        coefficients = coefficients + length * direction
        scores += length * change
        penalty *= _EASING

        loss = lesson.loss(np.take_along_axis(scores, folds.fold_of[None, None], axis=0)[0])
        if loss < least * (1 - 1e-4):
            best, least, best_step = coefficients, loss, step
        elif step - best_step >= _PATIENCE:
            break
    return best


def _times(tables: np.ndarray, features: np.ndarray) -> np.ndarray:
    """`tables @ features`, reading features that the models share only once."""
    products = tables.reshape(len(features), -1, tables.shape[2]) @ features
    return products.reshape(*tables.shape[:2], -1)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each model."""
    return np.einsum("fij,fij->f", first, second)[:, None, None]
