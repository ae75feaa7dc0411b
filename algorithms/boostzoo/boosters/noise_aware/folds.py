"""The training rows, dealt into folds. Every expert fits a model without each, and one with all."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boostzoo.noise.labels import Labels

_MOST_BAGGED = 20_000  # rows; from more, the folds' models add size and time but little accuracy
_MOST_SHARE = 0.05  # of all the weight, for one row


@dataclass(frozen=True)
class Folds:
    """Model f is trained without fold f. The last model has no fold, and so sees every row."""

    labels: Labels
    fold_of: np.ndarray

    @cached_property
    def n_models(self) -> int:
        return int(self.fold_of.max()) + 2

    @cached_property
    def weights(self) -> np.ndarray:
        """(models, rows): each row's weight in each model's training."""
        sees = self.fold_of != np.arange(self.n_models)[:, None]
        return (sees * self.labels.weights).astype(np.float32)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each model's say in a prediction."""
        n_folds = self.n_models - 1
        bagged = 0.5 if len(self.fold_of) <= _MOST_BAGGED else 0
        return np.r_[np.full(n_folds, bagged / n_folds), 1 - bagged]

    @cached_property
    def prior(self) -> np.ndarray:
        """The scores that every model starts from, by the shares of the classes."""
        labels = self.labels
        scores = np.log(np.bincount(labels.corrected, labels.weights, labels.n_classes) + 0.5)
        return (scores - scores.mean()).astype(np.float32)

    def seen_by_each(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.fold_of != model) for model in range(self.n_models)]

    def unseen_by(self, model: int) -> np.ndarray:
        return np.flatnonzero(self.fold_of == model)


def temper(weights: np.ndarray) -> np.ndarray:
    """With a mean of 1, and no row so heavy that the fit would be about it alone."""
    share, ordered = max(_MOST_SHARE, 4 / len(weights)), np.sort(weights)
    totals = ordered.cumsum() + ordered * np.arange(len(weights))[::-1]  # were each the cap
    last = np.flatnonzero(ordered <= share * totals)[-1]
    if n_heavy := len(weights) - 1 - last:
        weights = np.minimum(weights, share * ordered[: last + 1].sum() / (1 - share * n_heavy))
    return weights / weights.mean()
