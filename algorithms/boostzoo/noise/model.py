"""Which noise the evidence supports: none, symmetric or lopsided."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from boostzoo.noise.labels import Labels
from boostzoo.noise.likelihood import Fit, Likelihood
from boostzoo.noise.matrices import Fixed, Lopsided, Symmetric, symmetric

CLEAR = 3.3  # nats that one needless rate would gain once in a hundred times
# Of the symmetric rate:
_PRIOR_ODDS = 3  # that there is any
_RATES_TRIED = 8
_LEANING = 3  # the power of the rate that weighs it
_SLIGHT = 0.04  # a rate this small may as well be a misfit of the scores
_SURE = 0.5  # a belief over this is reported


class Verdict(NamedTuple):
    fit: Fit
    belief: float  # that its noise is real, and not an overlap of the classes

    @property
    def matrix(self) -> np.ndarray:
        """The noise to report."""
        return self.fit.matrix if self.belief > _SURE else np.eye(len(self.fit.matrix))

    @property
    def hedge(self) -> np.ndarray:
        """Probabilities times this take the noise out only as far as it is believed in."""
        return self.belief * np.eye(len(self.fit.matrix)) + (1 - self.belief) * self.fit.matrix


def track_noise(scores: np.ndarray, labels: Labels, start: Fit | None = None) -> Fit:
    """A quick fit, for training to go by. `scores` are sets of held-out ones."""
    family: Symmetric | Lopsided = Symmetric(labels.n_classes)
    if labels.checked.any():
        family = Lopsided.likeliest(softmax(scores.mean(axis=0), axis=1), labels)
    return Likelihood(scores, labels).maximise(family, start)


def settle_noise(scores: np.ndarray, labels: Labels, start: Fit | None = None) -> Verdict:
    """A careful fit. It is lopsided only if that explains the labels clearly better."""
    likelihood, K = Likelihood(scores, labels), labels.n_classes
    even = likelihood.maximise(Symmetric(K), start)
    lopsided = likelihood.maximise(
        Lopsided.likeliest(softmax(even.combine(scores), axis=1), labels), even
    )
    # Each class has a rate of its own, and a choice of partner.
    by_luck = CLEAR + K * (1 + np.log(K - 1)) - 2
    if even.nats - lopsided.nats > by_luck:
        return Verdict(lopsided, 1.0)
    if labels.checked.any() or not even.rates[0]:
        return Verdict(even, 1.0)
    if likelihood.nats_of_shares - even.nats < 2 * CLEAR:  # scores that say nothing show no noise
        return Verdict(likelihood.maximise(Fixed(np.eye(K)), even), 1.0)
    rate, belief = _weigh_rates(likelihood, even)
    return Verdict(likelihood.maximise(Fixed(symmetric(rate, K)), even), belief)


def _weigh_rates(likelihood: Likelihood, best: Fit) -> tuple[float, float]:
    """The symmetric rate's posterior mean if there is noise, and the belief that there is.

    Where classes overlap, every rate up to some limit fits about as well, and the best is a matter
    of luck. The mean leans towards that limit, since most tables have some rows of a sure class.
    """
    K, likeliest = len(best.matrix), float(best.rates[0])
    (most,) = Symmetric(K).limits()
    reach = min(most, 1.25 * likeliest + 3 / np.sqrt(likelihood.n_rows))
    tried = {likeliest: best.nats} | {
        rate: likelihood.maximise(Fixed(symmetric(rate, K)), best).nats
        for rate in np.linspace(0, reach, _RATES_TRIED)
    }
    rates = np.linspace(0, reach, 200)
    nats = np.interp(rates, *np.transpose(sorted(tried.items())))
    density = np.exp(nats.min() - nats) + 1e-100
    rate = float(np.average(rates, weights=density * rates**_LEANING))
    odds = _PRIOR_ODDS * density.mean() * reach / most / density[0]
    # Squared, so that weak evidence leaves the probabilities of clean, overlapping classes alone.
    return rate, float(odds**2 / (1 + odds**2) * (1 - np.exp(-rate / _SLIGHT)))
