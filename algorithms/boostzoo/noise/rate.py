"""The share of the labels that are wrong, as a range."""

from typing import NamedTuple

import numpy as np

from boostzoo.noise.labels import Labels


class Rate(NamedTuple):
    estimate: float
    low: float
    high: float


def estimate_rate(p: np.ndarray, labels: Labels, matrix: np.ndarray, among: np.ndarray) -> Rate:
    """Of the rows in the mask `among`, from probabilities `p` that did not see their labels."""
    p, labels = p[among], labels.take(among)
    doubt = 1 - labels.posterior(p, matrix)[np.arange(len(p)), labels.given]
    disagreement = float(np.mean(p.argmax(axis=1) != labels.given))
    return Rate(float(doubt.mean()), 0.0, max(disagreement, float(doubt.mean())))
