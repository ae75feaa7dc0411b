"""sm-boost: M. Geist, Soft-max boosting (slides, LabelNoise 2017)."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from boostzoo.base import NoBetterThanChance, Round, parameters
from boostzoo.data.costs import check_costs, cost_matrix
from boostzoo.rules import Rule, one_of, whole
from boostzoo.runtime.arrays import Array, namespace, on_host, to_device_of
from boostzoo.tree_booster import TreeBooster, TreeTask

_LONGEST_STEP = 2.0  # of the line search; the risk of a flawless learner falls without end
_FLOOR = 1e-100  # keeps probabilities clear of zero, and of the slow numbers just above it


@dataclass
class State:
    """Both are (classes, rows), which makes sums over classes fast."""

    g: Array  # the softmax of the scores
    costs: Array

    def excess(self) -> Array:
        """d: what each label costs beyond the row's expected cost."""
        return self.costs - _by_row(self.g, self.costs)


@parameters
class SoftmaxBoost(TreeBooster):
    """Gradient descent on the expected cost of a softmax, which is bounded and not convex.

    `history_` has the `risk` and `gradient_norm` before each round, the round's `edge`, and
    `gradient_bound`, which the least gradient norm so far cannot exceed at the published step.

    Parameters
    ----------
    costs : a (true, predicted) matrix or {true: {predicted: cost}}; None for 0/1 costs.
    n_draws : labels drawn for each row in each round.
    line_search : search for each step's length, rather than take the published step.

    The others are those of `TreeBooster`.
    """

    costs: Any = None
    n_draws: int = 1
    line_search: bool = False

    takes_tensors = True
    rules: ClassVar[dict[str, Rule]] = TreeBooster.rules | {
        "n_draws": whole(1, 50),
        "line_search": one_of(False, True),
    }

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        sample_costs: Any = None,
        *,
        groups: Any = None,
    ) -> Self:
        """`sample_costs` (rows, classes) gives each row its own costs, in place of `costs`."""
        if sample_costs is not None and self.costs is not None:
            raise ValueError("Give either costs or sample_costs, not both.")
        deque(
            self.fit_rounds(X, y, sample_weight, groups=groups, sample_costs=sample_costs), maxlen=0
        )
        return self

    def start(self, task: TreeTask, sample_costs: Any = None) -> State:
        if sample_costs is None:
            costs = cost_matrix(self.costs, self.classes_)[on_host(task.y)]
        else:
            shape = (len(task.kept), task.n_classes)
            costs = check_costs(sample_costs, shape, "sample_costs")[task.kept]
        costs = np.ascontiguousarray((costs - costs.min()).T / (np.ptp(costs) or 1))
        return State(
            *(to_device_of(task.y, a) for a in (np.full_like(costs, 1 / task.n_classes), costs))
        )

    def boost(self, task: TreeTask, state: State, seed: int) -> Round:
        g, d = state.g, state.excess()
        # Trees are fitted to -d, so that they point downhill and their votes add.
        rows, labels = _draw_labels(g, self.n_draws, seed)
        wanted = -d[labels, rows] * task.weights[rows]
        gradient = namespace(g).multiply(g, d, out=d)

        def inner(u: Array, v: Array) -> float:
            return float((_by_row(u, v) * task.weights).sum())

        risk, norm = inner(g, state.costs), math.sqrt(inner(gradient, gradient))
        if norm == 0:
            raise NoBetterThanChance("the gradient is zero, so no learner is better than chance")

        slope = 0.0
        if wanted.any():
            tree = task.learner.fit_pairs(rows, labels, wanted, task.n_classes, seed)
            h = _like(g, tree.predict(task.X).T)
            slope = -inner(h, gradient)
        if abs(slope) <= 1e-9 * norm:
            # The draws may have been unlucky. The whole gradient settles whether a learner exists.
            tree = task.learner.fit_signs((-gradient * task.weights).T, seed)
            h = _like(g, tree.predict(task.X).T)
            slope = -inner(h, gradient)
        if abs(slope) <= 1e-9 * norm:
            raise NoBetterThanChance

        step = slope / task.n_classes
        if self.line_search:
            step = minimize_scalar(
                lambda length: inner(_moved(g, h, length), state.costs),
                bounds=sorted((step, math.copysign(_LONGEST_STEP, step))),
                options={"xatol": 1e-3},
            ).x
        vote = self.learning_rate * float(step)
        state.g = _moved(g, h, vote, out=h)

        edge = abs(slope) / (math.sqrt(task.n_classes) * norm)
        least_edge = min(edge, self.history_[-1]["least_edge"]) if self.history_ else edge
        bound = math.sqrt(2 / (len(self.history_) + 1)) / least_edge
        record = {"risk": risk, "gradient_norm": norm, "edge": edge}
        return Round(tree, vote, record | {"least_edge": least_edge, "gradient_bound": bound})

    def weigh_rows(self, task: TreeTask, state: State) -> Array:
        return abs(state.g * state.excess()).sum(axis=0) * task.weights

    def decide(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return scores.copy()

    def probabilities(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=1)


def _by_row(u: Array, v: Array) -> Array:
    return namespace(u).einsum("ki,ki->i", u, v)


def _like(g: Array, values: Array) -> Array:
    """`values` in the type and memory order of g."""
    copy = namespace(g).empty_like(g)
    copy[:] = values
    return copy


def _draw_labels(g: Array, n_draws: int, seed: int) -> tuple[Array, Array]:
    """(row, label) pairs: `n_draws` labels for each row, each with its probability in g."""
    xp, left = (
        namespace(g),
        to_device_of(g, np.random.default_rng(seed).random((n_draws, g.shape[1]))),
    )
    labels = xp.zeros_like(left, dtype=xp.int32)
    for share in g[:-1]:
        left -= share
        labels += left >= 0
    return xp.tile(xp.arange(g.shape[1], device=g.device), (n_draws,)), labels.ravel()


def _moved(g: Array, h: Array, step: float, out: Array = None) -> Array:
    """softmax(scores + step * h), which needs no exponential per pair since h is -1 or 1."""
    moved = namespace(h).multiply(h, math.tanh(step), out=out)
    moved += 1
    moved *= g
    moved += _FLOOR
    moved *= 1 / moved.sum(axis=0)
    return moved
