"""The ablation in noise-aware.md. It fits some training rows and scores others, by true labels."""

import numpy as np
from scipy.stats import gmean

from boostbench.data.loading import load
from boostbench.data.noise import Noise
from boostzoo import NoiseAwareBoost

SETS = ["dna", "letter", "pendigits", "satimage", "segment", "splice", "vowel", "digits", "madelon"]
SETS += ["random-problem:3"]
MOST_ROWS = 1500  # to fit; up to 4,000 of the others are scored


class NoHeldOutTrust(NoiseAwareBoost):
    def _review(self, task, state):
        super()._review(task, state)
        state.trust[:] = 1


class NoOwnTrust(NoiseAwareBoost):
    def _own_trust(self, task, state, fold):
        return 1.0


VARIANTS = {
    "As it is": NoiseAwareBoost(),
    "No noise model (`caution=0`)": NoiseAwareBoost(caution=0),
    "The estimated rate as it is (`caution=1`)": NoiseAwareBoost(caution=1),
    "No trust from held-out scores": NoHeldOutTrust(),
    "No trust from a booster's own scores": NoOwnTrust(),
    "No directions": NoiseAwareBoost(n_directions=0),
    "No distances": NoiseAwareBoost(n_distances=0),
    "No shrinkage": NoiseAwareBoost(shrinkage=0),
    "All columns in every round": NoiseAwareBoost(max_features=1),
}


def error(model, name, rate):
    data = load(name)
    rows = np.random.default_rng(1).permutation(data.n_train)
    fit, score = np.split(rows, [min(MOST_ROWS, len(rows) // 2)])
    if name == "vowel":  # by speaker, as its test rows are
        fit, score = (rows[(rows // 66 % 2) == side] for side in (0, 1))
    y, score = Noise(rate=rate).apply(data.y[fit], len(data.classes), seed=1)[0], score[:4000]
    model.set_params(n_estimators=200, random_state=1).fit(data.X[fit], y)
    return 100 * (1 - model.score(data.X[score], data.y[score]))


for label, variant in VARIANTS.items():
    means = [gmean([error(variant, name, rate) for name in SETS]) for rate in (0.0, 0.2)]
    print(f"| {label} | {means[0]:.2f} | {means[1]:.2f} |", flush=True)
