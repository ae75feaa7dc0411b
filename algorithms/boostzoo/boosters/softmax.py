"""sm-boost: M. Geist, Soft-max boosting (slides, LabelNoise 2017)."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from array_api_compat import array_namespace
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from boostzoo.base import NoBetterThanChance, Round, parameters
from boostzoo.data.costs import check_costs, cost_matrix
from boostzoo.rules import Rule, one_of, whole
from boostzoo.runtime.arrays import Array, on_host
from boostzoo.tree_booster import TreeBooster, TreeTask
from boostzoo.trees.backend import Draws, Lookup

_LONGEST_STEP = 2.0  # of the line search; the risk of a flawless learner falls without end
_FLOOR = 1e-100  # keeps probabilities clear of zero, and of the slow numbers just above it


@dataclass
class State:
    g: Array  # (rows, classes) the softmax of the scores
    costs: Lookup  # each row's, of each class

    def gradient(self) -> Array:
        """g * d, where d is what each label costs beyond the row's expected cost."""
        costs = self.costs.values[self.costs.at]
        return self.g * (costs - (self.g * costs).sum(axis=1)[:, None])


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
        n, put = len(task.y), task.learner.backend.put
        if sample_costs is None:
            costs, at = cost_matrix(self.costs, self.classes_), on_host(task.y)
        else:
            shape = (len(task.kept), task.n_classes)
            costs, at = check_costs(sample_costs, shape, "sample_costs")[task.kept], np.arange(n)
        costs = np.ascontiguousarray((costs - costs.min()) / (np.ptp(costs) or 1))
        g = np.full((n, task.n_classes), 1 / task.n_classes)
        return State(put(g), Lookup(put(costs), put(at.astype(np.uint32))))

    def boost(self, task: TreeTask, state: State, seed: int) -> Round:
        backend, xp, K = task.learner.backend, array_namespace(state.g), task.n_classes
        draws = backend.draw(state.g, state.costs, task.weights, self.n_draws, seed)
        norm = math.sqrt(draws.square_norm)
        if norm == 0:
            raise NoBetterThanChance("the gradient is zero, so no learner is better than chance")

        for tree in self._candidates(task, state, draws, seed):
            votes, at = task.learner.outputs(tree)
            h = Lookup(xp.astype(votes, xp.float64), at)
            slope = backend.slope(state.g, state.costs, task.weights, h)
            if abs(slope) > 1e-9 * norm:
                break
        else:
            raise NoBetterThanChance

        step = _search_line(task, state, h, slope / K) if self.line_search else slope / K
        vote = self.learning_rate * step
        _move(task, state.g, h, vote)

        edge = abs(slope) / (math.sqrt(K) * norm)
        least_edge = min(edge, self.history_[-1]["least_edge"]) if self.history_ else edge
        bound = math.sqrt(2 / (len(self.history_) + 1)) / least_edge
        record = {"risk": draws.risk, "gradient_norm": norm, "edge": edge}
        return Round(tree, vote, record | {"least_edge": least_edge, "gradient_bound": bound})

    def _candidates(self, task: TreeTask, state: State, draws: Draws, seed: int) -> Iterator[Any]:
        """Learners fitted to -d, so that they point downhill and their votes add."""
        learner, labels, wanted = task.learner, draws.labels, draws.wanted
        if wanted[0] or wanted.any():  # the first nearly always saves a pass
            rows = None
            if self.n_draws > 1:
                rows = learner.backend.put(np.tile(np.arange(len(task.y)), self.n_draws))
            yield learner.fit_pairs(rows, labels, wanted, task.n_classes, seed)
        # The draws may have been unlucky. The whole gradient settles whether a learner exists.
        yield learner.fit_signs(-state.gradient() * task.weights[:, None], seed)

    def weigh_rows(self, task: TreeTask, state: State) -> Array:
        return abs(state.gradient()).sum(axis=1) * task.weights

    def decide(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return scores.copy()

    def probabilities(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=1)


def _move(task: TreeTask, g: Array, h: Lookup, step: float) -> None:
    """g = softmax(scores + step * h), which needs no exponential since h is -1 or 1."""
    task.learner.backend.tilt(g, Lookup(1 + math.tanh(step) * h.values, h.at), _FLOOR)


def _search_line(task: TreeTask, state: State, h: Lookup, published: float) -> float:
    costs = state.costs.values[state.costs.at] * task.weights[:, None]

    def risk(step: float) -> float:
        g = array_namespace(state.g).asarray(state.g, copy=True)
        _move(task, g, h, step)
        return float((g * costs).sum())

    bounds = sorted((published, math.copysign(_LONGEST_STEP, published)))
    return float(minimize_scalar(risk, bounds=bounds, options={"xatol": 1e-3}).x)
