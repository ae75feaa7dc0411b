"""Noise-aware boosting: diverse experts, trained fold by fold and blended by held-out loss."""

from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from boostzoo.base import Booster, NoBetterThanChance, Round, Task, parameters
from boostzoo.boosters.noise_aware import smooth
from boostzoo.boosters.noise_aware.blend import Blend, staged_scores
from boostzoo.boosters.noise_aware.folds import Folds, temper
from boostzoo.boosters.noise_aware.panel import Panel
from boostzoo.boosters.noise_aware.scaler import Scaler, varied_columns
from boostzoo.boosters.noise_aware.trees import Recipe
from boostzoo.boosters.noise_aware.views import Mix
from boostzoo.boosters.noise_aware.workshop import Workshop
from boostzoo.data.costs import cost_matrix
from boostzoo.noise.judging import JudgesLabels
from boostzoo.noise.labels import read_labels
from boostzoo.noise.model import settle_noise
from boostzoo.rules import Rule, list_of, one_of, positive, whole
from boostzoo.runtime.arrays import Array
from boostzoo.runtime.blas import one_thread
from boostzoo.trees.cpu.backend import CpuBackend
from boostzoo.trees.placement import OnTrees

EXPERTS = "oblique", "deep", "shallow", *smooth.KINDS
_REVIEW_EVERY = 10  # rounds
_TRACKING_ROUNDS = 1, 10, 20, 40, 70, 120, 180, 270, 400, 600  # the estimate moves ever more slowly
_SMOOTH_ROUND = 20  # by when the trees have shown the noise, and the columns that matter
_FIRST_DISMISSAL = 120  # round; an expert may be slow to start
_WORTH_THREADS = 20_000  # rows times classes
_FEW_ROWS = 1024  # to predict; counting the cores would take longer than threads could save


@parameters
class NoiseAwareBoost(JudgesLabels[Workshop], OnTrees[Workshop]):
    """A blend of experts that learns which labels are wrong, and stops by itself.

    `history_` has the `held_out_loss`, the `noise_rate` that training went by, and each expert's
    weight. `JudgesLabels` has the attributes that concern the labels.

    Parameters
    ----------
    n_estimators : the most rounds. In each, every tree expert that still gains grows its trees.
    learning_rate, max_depth : of the oblique trees. The other trees' follow from them.
    costs : a (true, predicted) matrix or {true: {predicted: cost}}. Predictions then have the
        least expected cost; probabilities do not change.
    n_folds : each expert trains a model without each fold of the rows, to judge its labels.
    caution : multiplies the odds of a wrong label in training; 0 trusts every label.
    max_features : the share of the columns that a view with mixed features may split on.
    n_directions, n_distances : the features that most views make by mixing columns.
    shrinkage : on clean labels, a split of a node with this many rows has half its effect.
    experts : a list of those to use, or None for all: "oblique", "deep" and "shallow" trees,
        "additive", "kernel" and "network".

    Attributes
    ----------
    expert_weights_ : each expert's weight in the blend.
    feature_importances_ : each feature's share of what the trees' splits gained.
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
    experts: list[str] | None = None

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
        "experts": one_of(None) | list_of(one_of(*EXPERTS)),
    }

    def prepare(self, task: Task[None], seed: int) -> Task[Workshop]:
        self.scaler_ = Scaler.fit(task.X, task.n_categories)
        self.costs_ = cost_matrix(self.costs, self.classes_)
        X = self.encode(task.X)
        if not len(varied_columns(X)):
            raise NoBetterThanChance("no feature varies, so no learner is better than chance")
        backend = self.choose_backend(task)
        if self.device_ == "cpu":
            backend = CpuBackend(threads=1)  # the threads take a model each
        mix = Mix(self.max_features, self.n_directions, self.n_distances)
        return task.replace(X=X, learner=Workshop(X, self.scaler_.n_categories, mix, backend))

    def encode(self, X: np.ndarray) -> np.ndarray:
        return self.scaler_.transform(X)

    def start(
        self, task: Task[Workshop], true_labels: Any = None, check_chances: Any = None
    ) -> Panel:
        if task.splitter.n_groups < 2:
            raise ValueError("All the rows are in one group, so none can be held out.")
        labels = read_labels(task, self.classes_, true_labels, check_chances)
        labels = replace(labels, weights=temper(labels.weights))
        folds = Folds(labels, task.splitter.folds(self.n_folds, self._seeds[0]))
        return Panel(folds, self._recipes(len(task.y)), task.learner, self.caution, self.shrinkage)

    def boost(self, task: Task[Workshop], panel: Panel, seed: int) -> Round:
        shop, done = task.learner, len(self.history_) + 1
        large = self.device_ == "cpu" and len(task.y) * task.n_classes > _WORTH_THREADS
        threads = self.threads if large else 1
        panel.grow_trees(shop, done - 1, seed, threads)
        if done % _REVIEW_EVERY and done not in (1, self.n_estimators):
            return self._round(self.estimators_[-1], panel)

        with one_thread():
            for expert in panel.growing.values():
                expert.review(done, shop.backend.put)
            if done >= _SMOOTH_ROUND or self._ends(panel):
                panel.add_smooth(self.experts or EXPERTS, shop, seed, threads)
            if done in _TRACKING_ROUNDS:
                panel.track_noise(shop.backend.put)
            if done in _TRACKING_ROUNDS and done >= _FIRST_DISMISSAL:
                panel.dismiss_idle(earlier_loss=self.history_[-1]["held_out_loss"])
            self.experts_ = {name: expert.fitted for name, expert in panel.experts.items()}
            blend = self._conclude(task, panel) if self._ends(panel) else panel.blend()
        return self._round(blend, panel)

    def _ends(self, panel: Panel) -> bool:
        return len(self.history_) + 1 == self.n_estimators or not panel.growing

    def _conclude(self, task: Task[Workshop], panel: Panel) -> Blend:
        """Settle on the noise, and judge every label by it."""
        scores, labels = panel.held_out, panel.folds.labels
        verdict = settle_noise(scores, labels, panel.noise)
        panel.noise, p = verdict.fit, softmax(verdict.fit.combine(scores), axis=1)
        self.judge(task, labels, p @ verdict.hedge, verdict.matrix)
        for expert in panel.trees.values():
            expert.fitted.keep_rounds(expert.rounds)
        gains = panel.gains[-1] + 1e-30
        self.feature_importances_ = gains / gains.sum()
        return panel.blend(verdict.hedge)

    def _round(self, blend: Any, panel: Panel) -> Round:
        rate = float(softmax(panel.folds.prior) @ (1 - panel.noise.matrix.diagonal()))
        record = {"held_out_loss": panel.noise.loss, "noise_rate": rate}
        record |= {
            f"weight_{name}": blend.weights.get(name, 0.0) for name in self.experts or EXPERTS
        }
        last = None if panel.growing else "the held-out loss had stopped falling"
        return Round(blend, 1.0, record, last)

    def _recipes(self, n_rows: int) -> dict[str, Recipe]:
        # On a large table, longer steps cost little accuracy and save much time.
        rate, depth = self.learning_rate * np.clip(np.sqrt(n_rows / 10_000), 1, 2), self.max_depth
        recipes = {
            "oblique": Recipe(depth, min(1, rate), rounds_a_view=6, patience=30),
            "deep": Recipe(min(depth, 6), min(1, 1.2 * rate), rounds_a_view=4, patience=20),
            "shallow": Recipe(min(depth, 2), min(1, 2.5 * rate), rounds_a_view=20, patience=20),
        }
        return {name: recipes[name] for name in recipes if name in (self.experts or EXPERTS)}

    @property
    def expert_weights_(self) -> dict[str, float]:
        return dict(self._blends([len(self.history_)])[0].weights)

    def _blends(self, rounds: Sequence[int]) -> list[Any]:
        return [self.estimators_[done - 1] for done in rounds]

    def weigh_rows(self, task: Task[Workshop], panel: Panel) -> Array | None:
        """The size of each row's gradient, over the tree experts' models of all rows."""
        (targets, held_out_trust, _), put = panel.guidance, task.learner.backend.put
        sizes = [
            targets.draw(p, 0, put)[1] * (1 - p.reshape(-1)[targets.places])
            for p in (expert.p[-1] for expert in panel.trees.values())
        ]
        return put(panel.folds.weights[-1]) * held_out_trust * sum(sizes) if sizes else None

    def sum_scores(self, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        threads = self.threads if len(X) > _FEW_ROWS else 1
        return staged_scores(self.experts_, self._blends(rounds), X, threads)

    def probabilities(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=1)

    def decide(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        if self.costs is None:
            return scores.copy()
        return -self.probabilities(scores, votes) @ self.costs_

    def _labels(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return self.classes_.take(self.decide(scores, votes).argmax(axis=1))
