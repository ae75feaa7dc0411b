"""Noise-aware boosting: a booster for each fold, which tell each other which labels to trust."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from array_api_compat import array_namespace
from scipy.special import softmax

from boostzoo.base import Booster, NoBetterThanChance, Round, Task, parameters
from boostzoo.boosters.noise_aware.view import View
from boostzoo.boosters.noise_aware.views import Scaler, Views, view_codes
from boostzoo.data.costs import cost_matrix
from boostzoo.noise.flips import Flips, fit_flips, genuine, label_probability
from boostzoo.noise.judging import JudgesLabels
from boostzoo.noise.labels import Labels, read_labels
from boostzoo.noise.model import estimate_matrix
from boostzoo.rules import Rule, one_of, positive, whole
from boostzoo.runtime.arrays import Array, on_host
from boostzoo.trees.backend import Backend
from boostzoo.trees.cpu.backend import CpuBackend
from boostzoo.trees.newton import UNIT, NewtonLearner
from boostzoo.trees.placement import OnTrees
from boostzoo.trees.tree import Forest, Tree, by_class

_REVIEW_EVERY = 10  # rounds
_REVIEW_ROWS = 10_000
_PATIENCE = 50  # rounds, in which the held-out loss must fall
_LEAST_GAIN = 3e-4  # by this much
_WORTH_THREADS = 50_000  # rows times classes


@dataclass(frozen=True)
class Trees:
    """One round: a view, and each booster's tree on it. The last saw all rows, and counts half."""

    view: View
    trees: list[Tree]

    def add_to(self, scores: np.ndarray, X: np.ndarray, vote: float) -> None:
        n_folds = len(self.trees) - 1
        votes = vote * UNIT * np.r_[np.ones(n_folds) / n_folds, 1] / 2
        Forest(self.trees, votes).add_to(scores, view_codes(X, self.view))


class Engine(NamedTuple):
    views: Views
    view_codes: Callable[[Array, View], Array]  # on the back end's device
    backend: Backend


@dataclass
class State:
    fold_of: Array
    fold_rows: list[Array]  # unlike a mask, these index a table on a GPU with no read-back
    p: Array  # (folds + 1, rows, classes): each booster's probabilities; the last fold is empty
    held_out: Array  # (rows, classes): each row's scores from the booster that never saw it
    trust: Array  # in each row's label, by those scores
    flips: Flips
    labels: Labels


@parameters
class NoiseAwareBoost(JudgesLabels[Engine], OnTrees[Engine]):
    """Newton boosting that learns which labels are wrong, and stops by itself.

    `history_` has the estimated `noise_rate`, the `held_out_loss`, and the `sharpness` that
    calibrates the probabilities.

    Parameters
    ----------
    n_estimators : the most rounds. Each grows a tree for every fold, and one on all rows.
    learning_rate, max_depth : of the trees.
    costs : a (true, predicted) matrix or {true: {predicted: cost}}. Predictions then have the
        least expected cost; probabilities do not change.
    n_folds : boosters that are each trained without one fold of the rows, and judge its labels.
    caution : multiplies the odds of a wrong label, over those estimated; 0 trusts every label.
    max_features : the share of the columns that a round with mixed features may split on.
    n_directions, n_distances : the features that most rounds make by mixing columns.
    shrinkage : on clean labels, a split of a node with this many rows has half its effect.

    Attributes
    ----------
    noise_rate_ : the estimated share of training labels that are wrong at random.
    label_doubt_ : for each training row, the probability that its label is wrong.
    likelier_label_ : for each training row, the likeliest of the other classes.
    """

    n_estimators: int = field(default=1000, kw_only=False)
    learning_rate: float = 0.1
    max_depth: int = 8
    costs: Any = None
    n_folds: int = 5
    caution: float = 8
    max_features: float = 0.35
    n_directions: int = 20
    n_distances: int = 10
    shrinkage: float = 10

    takes_tensors = True
    rules: ClassVar[dict[str, Rule]] = Booster.rules | {
        "learning_rate": positive(1),
        "max_depth": whole(1, 64),
        "n_folds": whole(2, 20),
        "caution": one_of(0) | positive(),
        "max_features": positive(1),
        "n_directions": whole(0, 1000),
        "n_distances": whole(0, 1000),
        "shrinkage": one_of(0) | positive(),
    }

    def prepare(self, task: Task[None], seed: int) -> Task[Engine]:
        self.scaler_ = Scaler.fit(task.X, task.n_categories)
        self.costs_ = cost_matrix(self.costs, self.classes_)
        X, n_categories = self.encode(task.X), self.scaler_.n_categories
        views = Views(
            X, task.y, n_categories, self.max_features, self.n_directions, self.n_distances
        )
        if not len(views.varied):
            raise NoBetterThanChance("no feature varies, so no learner is better than chance")
        backend = self.choose_backend(task)
        if self.device_ == "cuda":
            from boostzoo.boosters.noise_aware import cuda

            engine = Engine(views, cuda.view_codes, backend)
        else:  # the threads take a fold each
            engine = Engine(views, view_codes, CpuBackend(threads=1))
        X, y, weights = map(backend.put, (X, task.y, task.weights))
        return task.replace(X=X, y=y, weights=weights, learner=engine)

    def encode(self, X: np.ndarray) -> np.ndarray:
        return self.scaler_.transform(X)

    def start(
        self, task: Task[Engine], true_labels: Any = None, check_chances: Any = None
    ) -> State:
        labels = read_labels(task, self.classes_, true_labels, check_chances)
        n, K = len(task.y), task.n_classes
        fold_of = task.splitter.folds(self.n_folds, self._seeds[0])
        p = np.full((fold_of.max() + 2, n, K), 1 / K, np.float32)
        put, flips = task.learner.backend.put, Flips(0, 1, np.log(K))
        fold_rows = [put(np.flatnonzero(fold_of == fold)) for fold in range(len(p))]
        held_out, trust = put(np.zeros_like(p[0])), put(np.ones(n))
        return State(put(fold_of), fold_rows, put(p), held_out, trust, flips, labels)

    def boost(self, task: Task[Engine], state: State, seed: int) -> Round:
        (views, codes_of, backend), xp = task.learner, array_namespace(task.y)
        view = views.draw(np.random.default_rng(seed))
        learner = NewtonLearner(
            backend,
            codes_of(task.X, view),
            views.categories_in(view),
            task.n_classes,
            self.max_depth,
            self._shrinkage(state.flips.random_share, len(task.y)),
        )
        vote = self.learning_rate * (1 - 1 / task.n_classes)
        weights = xp.astype(len(task.y) * task.weights * state.trust, xp.float32)

        def grow(fold: int) -> Tree:
            p, out = state.p[fold], state.fold_of == fold
            trust = self._own_trust(task, state, fold)
            tree, reached = learner.fit(p, task.y, weights * trust * ~out, seed + fold)
            learner.move(p, tree, reached, vote * UNIT)
            steps = backend.put(np.float32(vote * UNIT) * by_class(tree.values))
            rows = state.fold_rows[fold]
            state.held_out[rows] += steps[reached[rows]]
            return tree

        with ThreadPoolExecutor(self.threads) as pool:
            large = self.device_ == "cpu" and state.held_out.size > _WORTH_THREADS
            each = pool.map if large else map
            trees = list(each(grow, range(len(state.p))))

        done, last = len(self.history_) + 1, None
        if done % _REVIEW_EVERY == 0 or done in (1, 5, self.n_estimators):
            self._review(task, state)
            earlier = self.history_[-_PATIENCE]["held_out_loss"] if done > _PATIENCE else np.inf
            if state.flips.loss > earlier - _LEAST_GAIN:
                last = "the held-out loss had stopped falling"
        record = {"noise_rate": self.noise_rate_, "held_out_loss": state.flips.loss}
        return Round(Trees(view, trees), vote, record | {"sharpness": state.flips.sharpness}, last)

    def _review(self, task: Task[Engine], state: State) -> None:
        """Estimate the noise from the held-out scores, and judge each label by them."""
        y, weights, scores = map(on_host, (task.y, task.weights, state.held_out))
        K = task.n_classes
        rows = np.random.default_rng(0).permutation(len(y))[:_REVIEW_ROWS]
        flips = state.flips = fit_flips(scores[rows], y[rows], weights[rows])
        p_label = label_probability(scores, y, flips.sharpness).astype(float)
        state.trust = task.learner.backend.put(
            genuine(p_label, self._cautious(flips.random_share), K)
        )

        p = softmax(scores * flips.sharpness, axis=1).astype(float)
        self.judge(task, state.labels, p, estimate_matrix(p, state.labels))

    def _own_trust(self, task: Task[Engine], state: State, fold: int) -> Array:
        """Through the noise model, a booster's gradient is the usual one times this."""
        p_label = _of_labels(state.p[fold], task.y)
        return genuine(p_label, self._cautious(state.flips.random_share), task.n_classes)

    def _shrinkage(self, share: float, n_rows: int) -> float:
        """Random labels dilute a node's signal, and it takes the square in rows to make up."""
        # Past the number of rows, even the root's split would come to nothing.
        return min(self.shrinkage / (1 - share) ** 2, max(self.shrinkage, n_rows))

    def _cautious(self, share: float) -> float:
        return self.caution * share / (self.caution * share + 1 - share)

    def weigh_rows(self, task: Task[Engine], state: State) -> Array:
        """The size of each row's gradient, over the boosters that train on it."""
        total = 0 * task.weights
        for fold, p in enumerate(state.p):
            wrong = 1 - _of_labels(p, task.y)
            total += (state.fold_of != fold) * self._own_trust(task, state, fold) * wrong
        return task.weights * state.trust * total

    def probabilities(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return softmax(scores * self.history_[len(votes) - 1]["sharpness"], axis=1)

    def decide(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        if self.costs is None:
            return scores.copy()
        return -self.probabilities(scores, votes) @ self.costs_

    def _labels(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return self.classes_.take(self.decide(scores, votes).argmax(axis=1))


def _of_labels(p: Array, y: Array) -> Array:
    return p[array_namespace(y).arange(len(y), device=y.device), y]
