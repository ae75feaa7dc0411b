"""A tree expert: Newton boosting for each fold, until the held-out loss stops falling."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from boostzoo.boosters.noise_aware.folds import Folds
from boostzoo.boosters.noise_aware.groves import AnyView, TreeModel, TreeModels
from boostzoo.boosters.noise_aware.targets import Put, Targets
from boostzoo.noise.likelihood import Fit
from boostzoo.noise.model import track_noise
from boostzoo.runtime.arrays import Array, on_host
from boostzoo.trees.backend import Backend
from boostzoo.trees.newton import UNIT, NewtonLearner

_LEAST_GAIN = 4e-4  # of the loss, for a round to count as the best so far


class Recipe(NamedTuple):
    max_depth: int
    learning_rate: float
    rounds_a_view: int
    patience: int  # rounds without a gain, or a fifth of all so far if that is more


class Guidance(NamedTuple):
    """What the trees are told of the noise."""

    targets: Targets
    # In each label, for the model of all rows alone. In a fold's model it would let that fold's
    # labels back in, by way of the other models.
    held_out_trust: Array
    shrinkage: float


@dataclass
class Workbench:
    """What a tree expert works with, and can make again when a fit is resumed."""

    backend: Backend
    sources: Sequence[Any]  # of views, for each model: `RandomViews` or `RandomSubsets`
    weights: Array  # as in `Folds`, on the device
    learners: dict[int, tuple[AnyView, NewtonLearner]] = field(default_factory=dict)


class TreeExpert:
    def __init__(self, recipe: Recipe, folds: Folds, n_features: int, backend: Backend) -> None:
        self.recipe, self.folds, (n_models, n_rows) = recipe, folds, folds.weights.shape
        self.step = recipe.learning_rate * (1 - 1 / folds.labels.n_classes) * UNIT
        self.models = {f: TreeModel(self.step * say) for f, say in enumerate(folds.shares) if say}
        self.fitted = TreeModels(list(self.models.values()))
        self.views: list[Any] = [None] * n_models
        self.p = backend.put(np.tile(softmax(folds.prior), (n_models, n_rows, 1)))
        self.gains = np.zeros((n_models, n_features))
        self.noise: Fit | None = None
        self.finished = False
        # These three are of its best round.
        self.rounds, self.loss, self.held_out = 0, np.inf, np.tile(folds.prior, (n_rows, 1))

    def grow(self, model: int, bench: Workbench, guidance: Guidance, done: int, seed: int) -> None:
        """Add a tree to one model, after `done` rounds. Threads may take a model each."""
        source, p, seed = bench.sources[model], self.p[model], seed + model
        if done % self.recipe.rounds_a_view == 0:
            self.views[model] = source.draw(np.random.default_rng(seed))
        view, learner = self.views[model], self._learner(model, bench)
        learner.shrinkage = guidance.shrinkage
        classes, trust = guidance.targets.draw(p, seed, bench.backend.put)
        if model == self.folds.n_models - 1:
            trust = trust * guidance.held_out_trust
        tree, reached, gains = learner.fit(p, classes, bench.weights[model] * trust, seed)
        learner.move(p, tree, reached, self.step)
        self.gains[model] += source.credit(view, gains)
        if model in self.models:
            self.models[model].append(view, tree)

    def review(self, done: int, put: Put) -> None:
        """Keep the held-out scores if they are the best yet. Finish if the best are long past."""
        fold_of = self.folds.fold_of
        held_out = np.log(on_host(self.p[put(fold_of), put(np.arange(len(fold_of)))]))
        self.noise = track_noise(held_out[None], self.folds.labels, self.noise)
        if self.noise.loss < self.loss * (1 - _LEAST_GAIN):
            self.rounds, self.loss, self.held_out = done, self.noise.loss, held_out
        if done - self.rounds >= max(self.recipe.patience, self.rounds // 5):
            self.finished = True

    def _learner(self, model: int, bench: Workbench) -> NewtonLearner:
        view = self.views[model]
        if model not in bench.learners or bench.learners[model][0] is not view:
            codes, n_categories = bench.sources[model].look(view)
            shape = self.folds.labels.n_classes, self.recipe.max_depth
            learner = NewtonLearner(bench.backend, codes, n_categories, *shape, shrinkage=0)
            bench.learners[model] = view, learner
        return bench.learners[model][1]
