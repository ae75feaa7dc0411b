"""Stratified parts of the rows."""

import numpy as np


def hold_out(y: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A mask of `share` of each class, rounded down so that a rare class keeps all its rows."""
    random, out = np.random.default_rng(seed), np.zeros(len(y), bool)
    for label in range(y.max() + 1):
        rows = np.flatnonzero(y == label)
        out[random.choice(rows, int(share * len(rows)), replace=False)] = True
    return out


def deal(y: np.ndarray, hands: int, seed: int) -> np.ndarray:
    """Each row's hand, when every class in turn is shuffled and dealt out like cards."""
    shuffled = np.random.default_rng([seed, 1]).permutation(len(y))
    hand = np.empty(len(y), int)
    hand[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % hands
    return hand
