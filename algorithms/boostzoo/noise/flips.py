"""A model of label noise: each label is right, or else drawn at random from all K classes."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, minimize_scalar

_MOST_RANDOM = 0.9
_SHARPNESS = np.log([0.05, 50])


class Flips(NamedTuple):
    random_share: float  # of the labels. One in K of these is right by luck.
    sharpness: float  # scales scores so that their softmax is the true class's probability
    loss: float  # minus the log likelihood of a label


def genuine(p_label: np.ndarray, random_share: float, n_classes: int) -> np.ndarray:
    """The chance that a label was not drawn at random, given its class's probability."""
    likely = (1 - random_share) * p_label
    return likely / (likely + (random_share + 1e-12) / n_classes)


def label_probability(scores: np.ndarray, y: np.ndarray, sharpness: float) -> np.ndarray:
    gaps = (scores - scores[np.arange(len(y)), y, None]) * np.float32(sharpness)
    return 1 / np.einsum("ik->i", np.exp(gaps.clip(-60, 60, out=gaps), out=gaps))


def fit_flips(scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Flips:
    """By maximum likelihood, from scores that did not see these labels."""
    chance, weights = 1 / scores.shape[1], weights / weights.sum()

    def best_at(log_sharpness: float) -> Flips:
        p = label_probability(scores, y, np.exp(log_sharpness)).astype(float)

        def slope(share: float) -> float:
            return float((weights * (chance - p) / (p + share * (chance - p))).sum())

        ends = slope(0) <= 0, slope(_MOST_RANDOM) >= 0
        share = (
            0 if ends[0] else _MOST_RANDOM if ends[1] else brentq(slope, 0, _MOST_RANDOM, xtol=1e-4)
        )
        loss = -(weights * np.log(p + share * (chance - p))).sum()
        return Flips(float(share), float(np.exp(log_sharpness)), float(loss))

    options = {"xatol": 0.03}
    return best_at(minimize_scalar(lambda x: best_at(x).loss, bounds=_SHARPNESS, options=options).x)
