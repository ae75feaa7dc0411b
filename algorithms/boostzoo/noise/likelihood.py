"""Fitting held-out scores and a noise matrix to the labels together, by maximum likelihood."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import xlogy

from boostzoo.noise.labels import Labels
from boostzoo.noise.matrices import Family

_VALUES, _FEWEST_ROWS = 100_000, 5000  # a fit samples rows times classes, down to this many rows
_MOST_WEIGHT = 30
# Penalties, in nats. They matter on small tables only.
_UNEQUAL_WEIGHTS, _SHARPENING, _OFFSETS = 5.0, 1.2, 1.0
_FLOOR = 1e-7  # of a label's probability


def probabilities(scores: np.ndarray) -> np.ndarray:
    """A softmax over the last axis but one."""
    p = scores - scores.max(axis=-2, keepdims=True)
    np.exp(np.maximum(p, -40, out=p), out=p)
    p /= p.sum(axis=-2, keepdims=True)
    return p


class Fit(NamedTuple):
    """The true class has the probabilities softmax(weights @ scores + offsets)."""

    weights: np.ndarray  # one for each set of scores
    offsets: np.ndarray  # one for each class
    rates: np.ndarray  # of the matrix, in its family
    matrix: np.ndarray
    nats: float  # minus the log likelihood of the labels
    loss: float  # the same, for one row

    def combine(self, scores: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights, scores, axes=1) + self.offsets


class Likelihood:
    """Of the labels, given sets of scores (sets, rows, classes) that did not see them."""

    def __init__(self, scores: np.ndarray, labels: Labels) -> None:
        n, K = scores.shape[1:]
        if n > (most := max(_FEWEST_ROWS, _VALUES // K)):
            rows = np.flatnonzero(labels.checked | (np.random.default_rng(0).random(n) < most / n))
            scores, labels = scores[:, rows], labels.take(rows)
        # With classes before rows, a sum over the classes is a few long additions.
        self.scores = np.array(scores.transpose(0, 2, 1), np.float32, order="C")
        self.scores -= self.scores.mean(axis=1, keepdims=True)
        self.labels, weights = labels, labels.weights
        # Unequal weights tell less than as many equal ones would.
        self.weights = (weights * weights.sum() / (weights @ weights)).astype(np.float32)
        self.n_rows = float(self.weights.sum())
        self.given = np.eye(K, dtype=np.float32)[labels.given]
        self.possible = np.ones((K, len(weights)), np.float32)
        self.possible[:, labels.checked] = np.eye(K)[:, labels.true[labels.checked]]

    @property
    def nats_of_shares(self) -> float:
        """The loss from knowing only how common each label is."""
        counts = np.bincount(self.labels.given, self.weights)
        return -float(xlogy(counts, counts / self.n_rows).sum())

    def maximise(self, family: Family, start: Fit | None = None) -> Fit:
        n_sets, K = self.scores.shape[:2]
        limits = family.limits()
        weights, offsets, rates = np.full(n_sets, 1 / n_sets), np.zeros(K), 0.1 * limits
        if start:
            offsets = start.offsets
            weights = start.weights if len(start.weights) == n_sets else weights
            rates = start.rates if len(start.rates) == len(limits) else rates
        # A rate moves the likelihood far more than a weight does, so the search sees it stretched.
        stretch = np.r_[np.ones(n_sets + K), np.full(len(limits), 4.0)]
        low = np.r_[np.zeros(n_sets), np.full(K, -np.inf), 0 * limits]
        high = np.r_[np.full(n_sets, _MOST_WEIGHT), np.full(K, np.inf), limits]

        def parts(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            point = point / stretch
            return point[:n_sets], point[n_sets : n_sets + K], point[n_sets + K :]

        def mean_loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            nats, slopes = self._penalised(family, *parts(point))
            return nats / self.n_rows, slopes / (stretch * self.n_rows)

        found = minimize(
            mean_loss,
            np.r_[weights, offsets, rates] * stretch,
            jac=True,
            method="L-BFGS-B",
            bounds=np.c_[low, high] * stretch[:, None],
            options={"maxfun": 60, "ftol": 0.003 / self.n_rows},
        )
        weights, offsets, rates = parts(found.x)
        return Fit(
            weights, offsets, rates, family.matrix(rates), found.fun * self.n_rows, found.fun
        )

    def _penalised(
        self, family: Family, weights: np.ndarray, offsets: np.ndarray, rates: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """The loss in nats, and its slope in each weight, offset and rate."""
        flat = self.scores.reshape(len(weights), -1)
        scores = (weights.astype(np.float32) @ flat).reshape(self.possible.shape)
        p = probabilities(scores + offsets.astype(np.float32)[:, None])

        matrix = family.matrix(rates).astype(np.float32) + np.float32(_FLOOR)
        allowed = p * self.possible
        joint = allowed * matrix.take(self.labels.given, axis=1)
        p_known = joint.sum(axis=0)
        ratio = self.weights / p_known
        by_score = p * self.weights - joint * ratio
        by_entry = -(allowed * ratio) @ self.given

        unequal, sharpening = weights - weights.mean(), weights.sum() - 1
        nats = -float((self.weights * np.log(p_known)).sum(dtype=float))
        nats += _UNEQUAL_WEIGHTS * unequal @ unequal + _SHARPENING * sharpening**2
        nats += _OFFSETS * offsets @ offsets
        slopes = (
            flat @ by_score.ravel() + 2 * (_UNEQUAL_WEIGHTS * unequal + _SHARPENING * sharpening),
            by_score.sum(axis=1) + 2 * _OFFSETS * offsets,
            family.slopes(by_entry.astype(float)),
        )
        return nats, np.concatenate(slopes)
