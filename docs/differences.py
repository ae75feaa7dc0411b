"""The table under "Where we differ" in study.md. It scores on training rows only."""

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from boostbench.data.loading import load
from boostbench.data.noise import Noise
from boostzoo import SAMME, AdaBoostMH, SoftmaxBoost
from boostzoo.data.folds import deal

CASES = [
    ("letter", 0.0, SoftmaxBoost(max_depth=16), [{"n_draws": 4}, {"learning_rate": 4}]),
    ("letter", 0.2, SoftmaxBoost(max_depth=14), [{"n_draws": 4}, {"learning_rate": 4}]),
    ("pendigits", 0.0, SoftmaxBoost(max_depth=12), [{"n_draws": 4}, {"learning_rate": 4}]),
    ("splice", 0.0, SoftmaxBoost(max_depth=6), [{"n_draws": 4}, {"learning_rate": 4}]),
    ("letter", 0.2, AdaBoostMH(max_depth=6), [{"max_depth": 4}, {"learning_rate": 0.1}]),
    ("dna", 0.2, AdaBoostMH(max_depth=6), [{"max_depth": 2}, {"learning_rate": 0.1}]),
    ("dna", 0.2, SAMME(max_depth=6), [{"max_depth": 2}, {"learning_rate": 0.1}]),
]


def validation_error(name, rate, model, change):
    """Fit on three quarters of the training rows, and score the true labels of the rest."""
    data, wrong = load(name), []
    X, y = data.X[: data.n_train], data.y[: data.n_train]
    noisy, _ = Noise(rate=rate).apply(y, len(data.classes), seed=0)
    model = clone(model).set_params(n_estimators=1000, random_state=0, n_jobs=1, **change)
    for fold in range(4 if len(y) < 10_000 else 1):
        out = deal(y, 4, seed=0) == fold
        wrong += list(model.fit(X[~out], noisy[~out]).predict(X[out]) != y[out])
    return f"{name}, noise {rate}, {type(model).__name__}, {change}: {100 * np.mean(wrong):.1f}%"


if __name__ == "__main__":
    trials = [(*case[:3], change) for case in CASES for change in [{}, *case[3]]]
    print(*Parallel(-1)(delayed(validation_error)(*trial) for trial in trials), sep="\n")
