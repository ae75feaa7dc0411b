"""The whole matrix of label noise, for people who confuse some of many classes with a few others.

A row's true class has the probabilities softmax(sharpness * scores + offsets), and its label is
drawn from that class's row of the matrix. All three are fitted by maximum likelihood. The checked
rows were chosen by their scores and labels alone, so they enter it with no correction.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from boostzoo.noise.labels import Labels
from boostzoo.noise.matrices import symmetric

_SHARPNESS = np.log([0.5, 4])
_PRIOR_ROWS = 20  # of each class, whose wrong labels are spread evenly
_FIRST_RATE = 0.1
_STEPS = 20  # of expectation-maximisation
_TINY = 1e-12


class Confusions(NamedTuple):
    p: np.ndarray  # of each row's true class, before its label is seen
    matrix: np.ndarray  # [true, given]
    loss: float  # minus the mean log likelihood of a label

    @property
    def rate(self) -> float:
        return float(1 - self.p.mean(axis=0) @ self.matrix.diagonal())


def fit_confusions(
    scores: np.ndarray,
    labels: Labels,
    shares: np.ndarray | None = None,
    matrix: np.ndarray | None = None,
) -> Confusions:
    """From log probabilities that did not see the labels.

    The true classes' `shares`, and the `matrix`, are fitted unless they are given.
    """
    order = np.argsort(labels.given, kind="stable")
    sorted_scores, sorted_labels = scores[order].astype(np.float32), labels.take(order)

    def fit_at(log_sharpness: float) -> _Fit:
        odds = softmax(sorted_scores * np.float32(np.exp(log_sharpness)), axis=1) + _TINY
        return _maximise_likelihood(odds, sorted_labels, shares, matrix)

    found = minimize_scalar(lambda x: fit_at(x).loss, bounds=_SHARPNESS, options={"xatol": 0.05})
    best, sharpness = fit_at(found.x), float(np.exp(found.x))
    p = softmax(sharpness * scores + np.log(best.scales), axis=1)
    return Confusions(p, best.matrix, best.loss)


class _Fit(NamedTuple):
    scales: np.ndarray  # of the classes' odds: the exponentials of the offsets
    matrix: np.ndarray
    loss: float


def _maximise_likelihood(
    odds: np.ndarray, labels: Labels, shares: np.ndarray | None, fixed_matrix: np.ndarray | None
) -> _Fit:
    """The rows are sorted by label, so that each label's rows take two products with a vector."""
    n_classes = labels.n_classes
    weights = (labels.weights / labels.weights.mean()).astype(np.float32)
    possible = odds.copy()  # a checked row can be of its true class only
    possible[labels.checked] *= np.eye(n_classes)[labels.true[labels.checked]]
    ends = np.searchsorted(labels.given, np.arange(n_classes + 1))

    scales = np.ones(n_classes, np.float32)
    matrix = symmetric(_FIRST_RATE, n_classes) if fixed_matrix is None else fixed_matrix
    counts, likelihoods = np.empty_like(matrix), np.empty_like(weights)
    for _ in range(_STEPS):
        for label in range(n_classes):
            rows = slice(ends[label], ends[label + 1])
            support = (scales * matrix[:, label] + _TINY).astype(np.float32)
            likelihoods[rows] = possible[rows] @ support
            counts[:, label] = support * ((weights[rows] / likelihoods[rows]) @ possible[rows])
        totals, sizes = odds @ scales, counts.sum(axis=1)
        loss = -np.average(np.log(likelihoods / totals), weights=weights)

        if fixed_matrix is None:
            matrix = _smoothed(counts)
        # Iterative scaling: a class's odds grow until it is predicted as often as it should be.
        predicted_sizes = scales * ((weights / totals) @ odds)
        wanted_sizes = sizes if shares is None else shares * sizes.sum()
        scales = (scales * (wanted_sizes + 1) / (predicted_sizes + 1)).astype(np.float32)
    return _Fit(scales, matrix, float(loss))


def _smoothed(counts: np.ndarray) -> np.ndarray:
    rate = 1 - np.trace(counts) / counts.sum()
    padded = counts + _PRIOR_ROWS * symmetric(rate, len(counts))
    return padded / padded.sum(axis=1, keepdims=True)
