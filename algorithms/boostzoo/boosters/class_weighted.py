"""Class-weighted boosting of networks, from Deep Boosting of Diverse Experts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from boostzoo.base import Round, parameters
from boostzoo.network_booster import NetworkBooster, NetworkTask, balanced_weights, measuring_rows
from boostzoo.rules import Rule, one_of, positive

_MOST_SCALED_ERROR = 0.45  # from 0.5 up, a vote would be zero or negative
_LEAST_ERROR = 1e-6


@dataclass
class State:
    D: np.ndarray  # the classes' weights
    hard: np.ndarray  # whether every network so far has found the class hard
    bound: float = 1.0  # on the share of such classes


@parameters
class ClassWeightedBoost(NetworkBooster):
    """Each network gives more weight to the classes that the last one found hard.

    `history_` has each round's `error`, `lambda`, `class_weights` and `class_errors`, and the
    `hard_share` of classes that every network so far has found hard, with its `hard_bound`.

    Parameters
    ----------
    lam : the paper's lambda, which scales the errors.
    errors : "hard" counts wrong rows; "soft" counts misplaced probability.
    errors_on : "held-out" rows, if there are any, or "training" rows.
    loss : "cross-entropy", or "margin", which also pushes down the wrong classes' probabilities.

    The others are those of `NetworkBooster`.
    """

    lam: float = 0.7
    errors: str = "soft"
    errors_on: str = "held-out"
    loss: str = "cross-entropy"

    rules: ClassVar[dict[str, Rule]] = NetworkBooster.rules | {
        "lam": positive(100),
        "errors": one_of("hard", "soft"),
        "errors_on": one_of("held-out", "training"),
        "loss": one_of("cross-entropy", "margin"),
    }

    def start(self, task: NetworkTask) -> State:
        return State(np.full(task.n_classes, 1 / task.n_classes), np.ones(task.n_classes, bool))

    def boost(self, task: NetworkTask, state: State, seed: int) -> Round:
        D = state.D
        margins = D if self.loss == "margin" else None
        network = self.train(task, self.weigh_rows(task, state), seed, margins)
        X, y, weights = measuring_rows(task, self.errors_on == "held-out")
        errors = class_errors(network.parts(X), y, weights, task.n_classes, self.errors == "soft")
        error = max(float((D * errors).sum()), _LEAST_ERROR)
        lam = min(self.lam, _MOST_SCALED_ERROR / error)
        beta = lam * error / (1 - lam * error)
        state.D = D * beta ** (1 - lam * errors)
        state.D /= state.D.sum()

        state.hard &= errors > 1 / (2 * lam)
        state.bound *= 2 * math.sqrt(lam * error * (1 - lam * error))
        record = {"error": error, "lambda": lam, "class_weights": D, "class_errors": errors}
        record |= {"hard_share": float(state.hard.mean()), "hard_bound": state.bound}
        return Round(network, math.log(1 / beta), record)

    def weigh_rows(self, task: NetworkTask, state: State) -> np.ndarray:
        return balanced_weights(task) * (state.D * task.n_classes)[task.y]


def class_errors(
    parts: Iterable[tuple[slice, np.ndarray]],
    y: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
    soft: bool,
) -> np.ndarray:
    """Each class's error, from the probabilities of `parts` of the rows.

    A class with no rows takes the mean.
    """
    credit, claimed = np.empty(len(y)), np.zeros(n_classes)
    for rows, p in parts:
        credit[rows] = p[np.arange(len(p)), y[rows]] if soft else p.argmax(axis=1) == y[rows]
        claimed += np.einsum("i,ik->k", weights[rows], p)
    own, earned = np.bincount(y, weights, n_classes), np.bincount(y, weights * credit, n_classes)
    present, others = own > 0, own.sum() - own
    errors = 1 - np.divide(earned, own, out=np.zeros(n_classes), where=present)
    if soft:
        stray = np.divide(claimed - earned, others, out=np.zeros(n_classes), where=others > 0)
        errors = (errors + stray) / 2
    return np.where(present, errors, errors[present].mean())
