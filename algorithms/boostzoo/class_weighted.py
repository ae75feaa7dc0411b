"""Class-weighted boosting of networks, from Deep Boosting of Diverse Experts."""

import math
from typing import Any, ClassVar

import numpy as np

from boostzoo.base import Round
from boostzoo.network_booster import NetworkBooster, NetworkTask, balanced_weights
from boostzoo.rules import Rule, one_of, positive

_MOST_SCALED_ERROR = 0.45  # from 0.5 up, a vote would be zero or negative
_LEAST_ERROR = 1e-6


class ClassWeightedBoost(NetworkBooster):
    """Each network gives more weight to the classes that the last one found hard.

    `history_` has each round's `error`, `lambda`, `class_weights` and `class_errors`.

    Parameters
    ----------
    lam : the paper's lambda, which scales the errors.
    errors : "hard" counts wrong rows; "soft" counts misplaced probability. They are measured on
        the held-out rows, or on the training rows if none are held out.

    The others are those of `NetworkBooster`.
    """

    rules: ClassVar[dict[str, Rule]] = NetworkBooster.rules | {
        "lam": positive(100),
        "errors": one_of("hard", "soft"),
    }

    def __init__(
        self,
        n_estimators: int = 4,
        *,
        lam: float = 0.7,
        errors: str = "soft",
        estimator: Any = "auto",
        epochs: int = 20,
        batch_size: int = 128,
        learning_rate: float = 0.1,
        weight_decay: float = 1e-4,
        shift: int = 0,
        mirror: bool = False,
        validation_fraction: float = 0.1,
        random_state: Any = None,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        super().__init__(
            n_estimators,
            estimator=estimator,
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            weight_decay=weight_decay,
            shift=shift,
            mirror=mirror,
            validation_fraction=validation_fraction,
            random_state=random_state,
            n_jobs=n_jobs,
            device=device,
        )
        self.lam = lam
        self.errors = errors

    def start(self, task: NetworkTask) -> np.ndarray:
        return np.full(task.n_classes, 1 / task.n_classes)

    def boost(self, task: NetworkTask, D: np.ndarray, seed: int) -> Round:
        network = self.train(task, self.weigh_rows(task, D), seed)
        X, y, weights = task.learner.held_out
        if not len(y):
            X, y, weights = task.X, task.y, task.weights
        errors = class_errors(network.predict_proba(X), y, weights, soft=self.errors == "soft")
        error = max(float((D * errors).sum()), _LEAST_ERROR)
        lam = min(self.lam, _MOST_SCALED_ERROR / error)
        beta = lam * error / (1 - lam * error)
        record = {"error": error, "lambda": lam, "class_weights": D.copy(), "class_errors": errors}
        D *= beta ** (1 - lam * errors)
        D /= D.sum()
        return Round(network, math.log(1 / beta), record)

    def weigh_rows(self, task: NetworkTask, D: np.ndarray) -> np.ndarray:
        return balanced_weights(task) * (D * task.n_classes)[task.y]


def class_errors(p: np.ndarray, y: np.ndarray, weights: np.ndarray, soft: bool) -> np.ndarray:
    """Each class's error, given probabilities `p`. A class with no rows takes the mean."""
    own = np.bincount(y, weights, p.shape[1])
    present = own > 0
    if soft:
        on_own = np.bincount(y, weights * p[np.arange(len(y)), y], p.shape[1])
        on_others = np.einsum("i,ik->k", weights, p) - on_own
        others = own.sum() - own
        stray = np.divide(on_others, others, out=np.zeros_like(own), where=others > 0)
        errors = (1 - on_own[present] / own[present] + stray[present]) / 2
    else:
        wrong = np.bincount(y, weights * (p.argmax(axis=1) != y), p.shape[1])
        errors = wrong[present] / own[present]
    filled = np.full(p.shape[1], errors.mean())
    filled[present] = errors
    return filled
