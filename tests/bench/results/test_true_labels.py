"""Scores on true labels, from a checked sample. Run as a script, it measures their coverage."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics

from boostbench.data.dataset import UNCHECKED
from boostbench.report.statistics import effects
from boostbench.report.statistics.true_scores import true_label_interval
from boostbench.results.metrics import METRICS
from boostbench.results.predictions import Predictions
from boostbench.results.true_labels import ON_TRUE_LABELS
from boostzoo.noise.drawing import draw_rows

WORLDS = {  # the classes' shares, and the chance that a row of each gets each label
    "No noise": ([0.6, 0.4], [[1, 0], [0, 1]]),
    "3% symmetric": ([0.6, 0.4], [[0.97, 0.03], [0.03, 0.97]]),
    "20% symmetric": ([0.6, 0.4], [[0.8, 0.2], [0.2, 0.8]]),
    "A third of the positives hidden": ([0.75, 0.25], [[1, 0], [1 / 3, 2 / 3]]),
    "The same, with 6% positives": ([0.94, 0.06], [[1, 0], [1 / 3, 2 / 3]]),
    "Four classes, 20% pair-flip": ([0.25] * 4, 0.8 * np.eye(4) + 0.2 * np.roll(np.eye(4), 1, 1)),
}


def rows_of(world, count, random):
    """True classes, given labels, and the probabilities of a model that learnt from the latter."""
    shares, matrix = map(np.array, WORLDS[world])
    true = random.choice(len(shares), count, p=shares)
    given = (random.random((count, 1)) > matrix.cumsum(axis=1)[true]).sum(axis=1)
    seen = 1.6 * np.eye(len(shares))[true] + random.normal(size=(count, len(shares)))
    return true, given, softmax(1.6 * seen + np.log(shares), axis=1) @ matrix


def predicted(given, p, **checks):
    return Predictions(np.arange(len(p)), given, p.argmax(axis=1), p, **checks)


def coverage(world, runs, n_rows=3000, n_checked=200, n_folds=3):
    """By metric, how often the interval holds the score on new rows' true labels, and its width."""
    random = np.random.default_rng(0)
    true, _, p = rows_of(world, 200_000, random)
    targets = {name: m.loss(m.score(predicted(true, p))) for name, m in METRICS.items()}
    found = {name: [] for name in ON_TRUE_LABELS}
    for run in range(runs):
        true, given, p = rows_of(world, n_rows, random)
        drawn = draw_rows(1 - p[np.arange(n_rows), given], n_checked, run)
        checked, chances = np.full(n_rows, UNCHECKED), np.ones(n_rows)
        checked[list(drawn)], chances[list(drawn)] = true[list(drawn)], list(drawn.values())
        whole = predicted(given, p, checked=checked, chances=chances)
        folds = [whole.take(whole.rows % n_folds == fold) for fold in range(n_folds)]
        for name, metric in ON_TRUE_LABELS.items():
            low, high = true_label_interval(metric, folds)
            found[name].append([low <= targets[name] <= high, high - low])
    return {name: np.mean(each, axis=0) for name, each in found.items()}


@pytest.mark.parametrize("world", ["20% symmetric", "Four classes, 20% pair-flip"])
def test_with_every_row_checked_the_scores_are_scikit_learns(world):
    true, given, p = rows_of(world, 300, np.random.default_rng(0))
    p = p.round(1) + 0.01  # with ties
    p /= p.sum(axis=1, keepdims=True)
    whole, labels = predicted(given, p, checked=true, chances=np.ones(300)), p.argmax(axis=1)
    expected = {
        "error": 100 * metrics.zero_one_loss(true, labels),
        "balanced-error": 100 - 100 * metrics.balanced_accuracy_score(true, labels),
        "auc": metrics.roc_auc_score(true, p if p.shape[1] > 2 else p[:, 1], multi_class="ovr"),
        "log-loss": metrics.log_loss(true, p),
    }
    for name, metric in ON_TRUE_LABELS.items():
        assert metric.score(whole) == pytest.approx(expected[name])
        plain = effects.tested(METRICS[name], predicted(true, p))
        assert effects.tested(metric, whole).effects == pytest.approx(plain.effects)


@pytest.mark.parametrize("world", ["20% symmetric", "A third of the positives hidden"])
def test_intervals_cover_the_score_on_true_labels(world):
    for name, (covered, width) in coverage(world, runs=100).items():
        assert covered >= 0.9, name
        assert width < 0.3 * (METRICS[name].worst_loss or 1), name


if __name__ == "__main__":
    rows = {world: coverage(world, runs=1000, n_rows=9000) for world in WORLDS}
    table = pd.DataFrame(rows).T.map(lambda found: f"{100 * found[0]:.1f} ({found[1]:.2g})")
    table.columns = ["Error", "Balanced error", "AUC", "Log loss"]
    table.to_csv(Path(__file__).parents[3] / "docs/results/coverage.csv", index_label="Labels")
