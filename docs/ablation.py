"""The ablation in noise-aware.md. It fits some training rows and scores others, by true labels."""

from unittest.mock import patch

import numpy as np
from scipy.stats import gmean

from boostbench.data.loading import load
from boostbench.data.noise import Noise
from boostzoo import NoiseAwareBoost
from boostzoo.boosters.noise_aware import views
from boostzoo.trees import newton
from boostzoo.trees.tree import Forest

SETS = ["dna", "letter", "pendigits", "satimage", "segment", "splice", "vowel", "digits", "madelon"]
SETS += ["random-problem:3"]
SEEDS = 1, 2, 3
MOST_ROWS = 1500  # to fit; up to 4,000 of the others are scored


class NoHeldOutTrust(NoiseAwareBoost):
    def _review(self, task, state):
        super()._review(task, state)
        state.trust[:] = 1


class NoOwnTrust(NoiseAwareBoost):
    def _own_trust(self, task, state, fold):
        return 1.0


class FixedShrinkage(NoiseAwareBoost):
    def _shrinkage(self, share, n_rows):
        return self.shrinkage


class FoldsOnly(NoiseAwareBoost):
    def add_members(self, scores, members, votes, X):
        for member, vote in zip(members, votes, strict=True):
            trees = member.trees[:-1]
            Forest(trees, [vote] * len(trees)).add_to(scores, views.view_codes(X, member.view))


def with_constant(module, name, value):
    class Changed(NoiseAwareBoost):
        def fit(self, X, y):
            with patch.object(module, name, value):
                return super().fit(X, y)

    return Changed()


VARIANTS = {
    "As it is": NoiseAwareBoost(),
    "No noise model (`caution=0`)": NoiseAwareBoost(caution=0),
    "The estimated rate as it is (`caution=1`)": NoiseAwareBoost(caution=1),
    "No trust from held-out scores": NoHeldOutTrust(),
    "No trust from a booster's own scores": NoOwnTrust(),
    "No directions": NoiseAwareBoost(n_directions=0),
    "No distances": NoiseAwareBoost(n_distances=0),
    "No plain views": with_constant(views, "_PLAIN", 0),
    "No shrinkage": NoiseAwareBoost(shrinkage=0),
    "Shrinkage that ignores the noise": FixedShrinkage(),
    "No ridge": with_constant(newton, "_RIDGE", 0),
    "No booster on all rows": FoldsOnly(),
    "All columns in every round": NoiseAwareBoost(max_features=1),
}


def error(model, name, rate, seed):
    data = load(name)
    rows = np.random.default_rng(seed).permutation(data.n_train)
    fit, score = np.split(rows, [min(MOST_ROWS, len(rows) // 2)])
    if name == "vowel":  # by speaker, as its test rows are
        fit, score = (rows[(rows // 66 % 2) == side] for side in (0, 1))
    y, score = Noise(rate=rate).apply(data, fit, seed)[0], score[:4000]
    model.set_params(n_estimators=200, random_state=seed).fit(data.X[fit], y)
    return 100 * (1 - model.score(data.X[score], data.y[score]))


for label, variant in VARIANTS.items():
    means = [
        gmean([np.mean([error(variant, name, rate, seed) for seed in SEEDS]) for name in SETS])
        for rate in (0.0, 0.2)
    ]
    print(f"| {label} | {means[0]:.2f} | {means[1]:.2f} |", flush=True)
