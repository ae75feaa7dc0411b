"""What the experts that are not trees learn from, and how they are scored."""

from dataclasses import dataclass

import numpy as np

from boostzoo.boosters.noise_aware.basis import Basis
from boostzoo.boosters.noise_aware.folds import Folds
from boostzoo.boosters.noise_aware.scaler import sample
from boostzoo.noise.likelihood import probabilities


@dataclass(frozen=True)
class Lesson:
    """A sample of the training rows. Tables of scores are (models, classes, rows)."""

    X: np.ndarray  # standardised
    n_categories: np.ndarray
    folds: Folds
    support: np.ndarray  # (classes, rows): how likely a row's label is, were that its class
    gains: np.ndarray  # (models, features): what each model's trees have found a feature worth

    def fit_basis(self, n_ramps: int) -> Basis:
        return Basis.fit(self.X[sample(len(self.X))], self.n_categories, n_ramps)

    def gradient(self, p: np.ndarray) -> np.ndarray:
        """Of each model's log likelihood, in its scores."""
        return label_gradient(p, self.support) * self.folds.weights[:, None]

    def loss(self, held_out: np.ndarray) -> float:
        """The mean loss of scores (classes, rows)."""
        p_label = (probabilities(held_out) * self.support).sum(axis=0)
        return -float(np.average(np.log(p_label + 1e-12), weights=self.folds.labels.weights))


def label_gradient(p: np.ndarray, support: np.ndarray) -> np.ndarray:
    """Through a noise matrix, a row's target is the posterior of its class."""
    posterior = p * support
    posterior /= posterior.sum(axis=-2, keepdims=True)
    posterior -= p
    return posterior
