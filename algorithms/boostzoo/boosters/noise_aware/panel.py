"""The experts of one fit, with what they have found of the noise so far."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax

from boostzoo.boosters.noise_aware import smooth
from boostzoo.boosters.noise_aware.blend import Blend
from boostzoo.boosters.noise_aware.folds import Folds
from boostzoo.boosters.noise_aware.lesson import Lesson
from boostzoo.boosters.noise_aware.smooth import SmoothExpert
from boostzoo.boosters.noise_aware.targets import Put, Targets, cautious_support
from boostzoo.boosters.noise_aware.trees import Guidance, Recipe, TreeExpert
from boostzoo.boosters.noise_aware.workshop import Workshop
from boostzoo.noise.likelihood import Fit
from boostzoo.noise.model import track_noise

_LEAST_GAIN = 1e-3  # of the blend's loss, from one tracking of the noise to the next


class Panel:
    noise: Fit  # with the weights of the blend

    def __init__(
        self,
        folds: Folds,
        recipes: dict[str, Recipe],
        shop: Workshop,
        caution: float,
        shrinkage: float,
    ) -> None:
        self.folds, self.caution, self.shrinkage = folds, caution, shrinkage
        self.n_features, put = shop.X.shape[1], shop.backend.put
        self.trees = {
            name: TreeExpert(recipe, folds, self.n_features, shop.backend)
            for name, recipe in recipes.items()
        }
        self.smooth: dict[str, SmoothExpert] = {}
        K = folds.labels.n_classes
        self.noise = Fit(np.zeros(0), np.zeros(K), np.zeros(1), np.eye(K), np.inf, np.inf)
        self.guidance = Guidance(Targets.of(folds.labels, self._support(), put), 1, shrinkage)

    @property
    def experts(self) -> dict[str, TreeExpert | SmoothExpert]:
        return {**self.trees, **self.smooth}

    @property
    def growing(self) -> dict[str, TreeExpert]:
        return {name: expert for name, expert in self.trees.items() if not expert.finished}

    @property
    def held_out(self) -> np.ndarray:
        """(experts, rows, classes): each row's scores from the models that never saw it."""
        return np.array([expert.held_out for expert in self.experts.values()])

    @property
    def gains(self) -> np.ndarray:
        """(models, features): what splits on each feature have gained."""
        none = np.zeros((self.folds.n_models, self.n_features))
        return sum((expert.gains for expert in self.trees.values()), none)

    def grow_trees(self, shop: Workshop, done: int, seed: int, threads: int) -> None:
        """One for each model of each tree expert that has not finished."""
        experts = [(expert, shop.bench(name, self.folds)) for name, expert in self.growing.items()]
        jobs = [(*pair, model) for pair in experts for model in range(self.folds.n_models)]

        def grow(job: tuple) -> None:
            expert, bench, model = job
            expert.grow(model, bench, self.guidance, done, seed)

        _each(grow, jobs, threads)

    def add_smooth(self, names: Collection[str], shop: Workshop, seed: int, threads: int) -> None:
        """Fit those of `names` that are not trees, unless that has been done."""
        if self.smooth or (self.trees and self.n_features > smooth.MOST_FEATURES):
            return
        lesson = Lesson(shop.X, shop.n_categories, self.folds, self._support().T.copy(), self.gains)
        kinds = [name for name in smooth.KINDS if name in names]
        fitted = _each(partial(SmoothExpert, lesson=lesson, seed=seed), kinds, threads)
        self.smooth = dict(zip(kinds, fitted, strict=True))

    def track_noise(self, put: Put) -> None:
        """Blend the held-out scores, and train on through the noise that they show."""
        scores, labels = self.held_out, self.folds.labels
        self.noise = track_noise(scores, labels, self.noise)
        targets = Targets.of(labels, self._support(), put)
        p = softmax(self.noise.combine(scores), axis=1).astype(np.float32)
        _, trust = targets.draw(put(p), 0, put)
        # Random labels dilute a node's signal, and it takes the square in rows to make up.
        # Past the number of rows, even the root's split would come to nothing.
        telling = 1 - self.noise.matrix.min(axis=0).sum()
        shrinkage = min(self.shrinkage / telling**2, max(self.shrinkage, len(p)))
        self.guidance = Guidance(targets, trust, shrinkage)

    def dismiss_idle(self, earlier_loss: float) -> None:
        """Finish the tree experts that the blend has no use for, or all if it gains no more."""
        stalled = self.noise.loss > earlier_loss * (1 - _LEAST_GAIN)
        for expert, weight in zip(self.trees.values(), self.noise.weights, strict=False):
            expert.finished |= stalled or not weight

    def blend(self, hedge: np.ndarray | None = None) -> Blend:
        weights = self.noise.weights
        return Blend(
            rounds={name: expert.rounds for name, expert in self.experts.items()},
            weights=dict(zip(self.experts, weights.tolist(), strict=True)),
            offsets=self.noise.offsets + weights.sum() * self.folds.prior,
            hedge=hedge,
        )

    def _support(self) -> np.ndarray:
        return cautious_support(self.folds.labels, self.noise.matrix, self.caution)


def _each(work: Callable[[Any], Any], items: list[Any], threads: int) -> list[Any]:
    if threads == 1:
        return list(map(work, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
