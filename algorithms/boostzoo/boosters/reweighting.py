"""SAMME's votes and row weights, for trees and for networks."""

import math

import numpy as np
from array_api_compat import array_namespace

from boostzoo.base import NoBetterThanChance
from boostzoo.runtime.arrays import Array

_FLOOR = float(np.finfo(float).eps)  # a row that underflowed to zero could never matter again


def samme_vote(error: float, n_classes: int) -> float:
    chance = 1 - 1 / n_classes
    if error >= chance - 1e-12:
        raise NoBetterThanChance(
            f"the weak learner is no better than chance: its weighted error is {error:.3g}, "
            f"and guessing among {n_classes} classes gives {chance:.3g}"
        )
    return math.log((1 - error) / error) + math.log(n_classes - 1)


def reweigh(weights: Array, missed: Array, vote: float) -> None:
    """Multiply each row's weight by exp(vote * missed) and renormalise, in place."""
    xp = array_namespace(weights)
    exponent = xp.log(weights) + vote * xp.astype(missed, xp.float64)
    xp.exp(exponent - max(0, float(exponent.max()) - 600), out=weights)
    weights /= weights.sum()
    weights[...] = weights.clip(min=_FLOOR)
