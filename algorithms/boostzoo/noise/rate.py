"""The share of the labels that are wrong, as a range."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from boostzoo.noise.labels import Labels
from boostzoo.noise.likelihood import Likelihood
from boostzoo.noise.matrices import Fixed
from boostzoo.noise.model import CLEAR

_SHARES = 1.0, 0.8, 0.6, 0.4, 0.2, 0.0  # of the estimated noise, tried as the least
_SLACK = 0.001  # nats a row; on a large table, any slight misfit would otherwise count as noise
_TAIL = 0.025
_FAR_TAIL = 0.001  # of the disagreement, since models learn the mistakes that follow a pattern


class Rate(NamedTuple):
    estimate: float
    low: float
    high: float


class Rates:
    """From probabilities `p` of the true class that did not see the labels, and a noise matrix."""

    def __init__(self, p: np.ndarray, labels: Labels, matrix: np.ndarray) -> None:
        self.labels, self.disagrees = labels, p.argmax(axis=1) != labels.given
        blind = Labels.unchecked(labels.given, labels.n_classes)
        self.doubt = 1 - blind.posterior(p, matrix)[np.arange(len(p)), labels.given]
        sampled = (labels.chances < 1).any()
        self.certain_share = 0.0 if sampled else _certain_share(p, labels, matrix)

    def among(self, rows: np.ndarray) -> Rate:
        """Of the rows in a mask."""
        labels, doubt = self.labels.take(rows), self.doubt[rows]
        checked, wrong = labels.checked, labels.corrected != labels.given
        if (labels.chances < 1).any():
            rate = _from_sample(labels, doubt)
        else:  # rows that were picked by hand say nothing of the others
            estimate = np.where(checked, wrong, doubt).mean()
            disagreement = np.where(checked, wrong, self.disagrees[rows]).mean()
            high = _binomial_interval(disagreement, len(doubt), _FAR_TAIL)[1]
            low = np.floor(100 * self.certain_share * estimate) / 100
            rate = Rate(estimate, low, max(high, estimate))
        # What was seen is certain, whatever the other rows hold.
        return Rate(*np.clip(rate, wrong.mean(), 1 - (checked & ~wrong).mean()).tolist())


def _certain_share(p: np.ndarray, labels: Labels, matrix: np.ndarray) -> float:
    """A share of `matrix`'s noise that is too little for the labels, however `p` is scaled."""
    none = np.eye(len(matrix))
    if np.allclose(matrix, none):
        return 0.0
    likelihood = Likelihood(np.log(p + 1e-12)[None], replace(labels, weights=np.ones(len(p))))
    fit, best = None, np.inf
    for share in _SHARES:
        fit = likelihood.maximise(Fixed(share * matrix + (1 - share) * none), fit)
        best = min(best, fit.nats)
        if fit.nats > best + CLEAR + _SLACK * likelihood.n_rows:
            return share
    return 0.0


def _from_sample(labels: Labels, doubt: np.ndarray) -> Rate:
    """The doubts' mean, put right by how far the checked rows show them to be off."""
    n, sample = len(doubt), labels.take(labels.checked)
    wrong, expected = sample.true != sample.given, doubt[labels.checked]
    surprise = (wrong - expected) / sample.chances
    estimate = float(np.clip(doubt.mean() + surprise.sum() / n, wrong.sum() / n, 1))
    unseen = 1 - sample.chances
    # A sample can miss the few wrong labels that look right, so allow for one more of those.
    lurking = np.average(1 / sample.chances, weights=unseen / sample.chances)
    variance = (unseen @ surprise**2 + lurking**2) / n**2
    spread = max(estimate * (1 - estimate), lurking / n)
    return Rate(estimate, *_binomial_interval(estimate, spread / variance, _TAIL))


def _binomial_interval(share: float, n: float, tail: float) -> tuple[float, float]:
    """Jeffreys's, for that share of `n` draws."""
    low, high = betaincinv(share * n + 0.5, (1 - share) * n + 0.5, [tail, 1 - tail])
    return min(float(low), share), max(float(high), share)
