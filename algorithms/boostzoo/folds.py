"""Stratified parts of the training rows, for boosters that judge themselves."""

import numpy as np


def hold_out(y: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A mask of `share` of each class, rounded down so that a rare class keeps all its rows."""
    random, out = np.random.default_rng(seed), np.zeros(len(y), bool)
    for label in range(y.max() + 1):
        rows = np.flatnonzero(y == label)
        out[random.choice(rows, int(share * len(rows)), replace=False)] = True
    return out
