"""The matrix of label noise, from held-out probabilities and any checked rows."""

import numpy as np

from boostzoo.noise.flips import fit_flips
from boostzoo.noise.labels import Labels

_PRIOR_ROWS = 4


def symmetric(rate: float, n_classes: int) -> np.ndarray:
    """A wrong label is any other class alike."""
    return np.where(np.eye(n_classes, dtype=bool), 1 - rate, rate / (n_classes - 1))


def estimate_matrix(p: np.ndarray, labels: Labels) -> np.ndarray:
    """`matrix[true, given]`, from probabilities `p` that did not see the labels."""
    K, sample = labels.n_classes, labels.take(labels.checked)
    share = fit_flips(np.log(p + 1e-12), labels.given, labels.weights).random_share
    counts = _PRIOR_ROWS * symmetric(share * (1 - 1 / K), K)
    np.add.at(counts, (sample.true, sample.given), 1 / sample.chances)
    return counts / counts.sum(axis=1, keepdims=True)
