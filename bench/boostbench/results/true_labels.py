"""Each metric as it would be on true labels, estimated from the test rows that were checked.

Every test row counts once under its given label. A checked row whose label was wrong stands for
one over its chance of such rows, and moves that much weight from the given class to the true one.
Sums over these weighted entries are unbiased for sums over the true labels (the difference
estimator of survey sampling), and each metric is made of such sums.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from boostbench.data.dataset import UNCHECKED
from boostbench.results.metrics import LEAST_PROBABILITY, METRICS, Metric
from boostbench.results.predictions import Predictions


class Entries(NamedTuple):
    rows: np.ndarray  # among the predictions
    classes: np.ndarray
    weights: np.ndarray  # negative where it is taken from a wrong label


class Estimate(NamedTuple):
    loss: float  # how far the score is from perfect
    effects: np.ndarray  # what each row adds to that, less what an average row adds


def estimate(name: str, predictions: Predictions) -> Estimate:
    """By the metric `name`. The loss is NaN where the predictions cannot give it."""
    effects = np.zeros(len(predictions.rows))
    formula, needs_probabilities = _FORMULAS[name]
    p = predictions.probabilities if needs_probabilities else np.zeros((len(effects), 0))
    if p is None or not has_a_sample(predictions):
        return Estimate(np.nan, effects)
    entries = entries_of(predictions, usable=np.isnan(p).sum(axis=1) == 0)
    loss, by_entry = formula(predictions, entries)
    np.add.at(effects, entries.rows, entries.weights * by_entry)
    return Estimate(float(np.clip(loss, 0, METRICS[name].worst_loss)), effects)


def rows_worth(predictions: Predictions) -> float:
    """As how many rows of equal weight the checked ones count (Kish's effective sample size)."""
    assert predictions.checked is not None and predictions.chances is not None
    weights = 1 / predictions.chances[predictions.checked != UNCHECKED]
    return float(weights.sum() ** 2 / (weights**2).sum())


def has_a_sample(predictions: Predictions) -> bool:
    """Rows that were picked by hand say nothing of the others."""
    if predictions.checked is None or predictions.chances is None:
        return False
    return bool((predictions.chances < 1).any() or (predictions.checked != UNCHECKED).all())


def entries_of(predictions: Predictions, usable: np.ndarray) -> Entries:
    given, true, chances = predictions.truth, predictions.checked, predictions.chances
    assert true is not None and chances is not None
    rows = np.flatnonzero(usable)
    wrong = np.flatnonzero(usable & (true != UNCHECKED) & (true != given))
    moved = 1 / chances[wrong]
    return Entries(
        np.r_[rows, wrong, wrong],
        np.r_[given[rows], given[wrong], true[wrong]],
        np.r_[np.ones(len(rows)), -moved, moved],
    )


def _mean(losses: np.ndarray, weights: np.ndarray) -> Estimate:
    """Like each formula below, it gives the effects by entry, for a weight of 1."""
    mean = losses @ weights / weights.sum()
    return Estimate(mean, (losses - mean) / weights.sum())


def _mistakes(predictions: Predictions, entries: Entries) -> np.ndarray:
    return 100.0 * (predictions.labels[entries.rows] != entries.classes)


def _error(predictions: Predictions, entries: Entries) -> Estimate:
    return _mean(_mistakes(predictions, entries), entries.weights)


def _balanced_error(predictions: Predictions, entries: Entries) -> Estimate:
    mistakes, present = _mistakes(predictions, entries), _present(entries)
    errors, effects = [], np.zeros(len(mistakes))
    for label in present:
        own = entries.classes == label
        error, effects[own] = _mean(mistakes[own], entries.weights[own])
        errors.append(error)
    return Estimate(float(np.mean(errors)), effects / len(present))


def _log_loss(predictions: Predictions, entries: Entries) -> Estimate:
    assert predictions.probabilities is not None
    p = predictions.probabilities[entries.rows, entries.classes].astype(float)
    return _mean(-np.log(p.clip(LEAST_PROBABILITY)), entries.weights)


def _auc(predictions: Predictions, entries: Entries) -> Estimate:
    assert predictions.probabilities is not None
    p, present = predictions.probabilities[entries.rows], _present(entries)
    if len(present) < 2:
        return Estimate(np.nan, np.zeros(len(p)))
    if p.shape[1] == 2:
        return _misordered(p[:, 1].astype(float) - p[:, 0], entries.classes == 1, entries.weights)
    each = [_misordered(p[:, k], entries.classes == k, entries.weights) for k in present]
    losses, effects = zip(*each, strict=True)
    return Estimate(float(np.mean(losses)), np.mean(effects, axis=0))


def _misordered(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> Estimate:
    """The share of pairs in which a negative entry scores above a positive one. Ties count half."""
    ranks, effects = np.unique(scores, return_inverse=True)[1], np.empty(len(scores))

    def share_below(side: np.ndarray) -> np.ndarray:
        at_rank = np.bincount(ranks, weights * side) / weights[side].sum()
        return (at_rank.cumsum() - at_rank / 2)[ranks]

    loss, effects[positive] = _mean(1 - share_below(~positive)[positive], weights[positive])
    _, effects[~positive] = _mean(share_below(positive)[~positive], weights[~positive])
    return Estimate(loss, effects)


def _present(entries: Entries) -> np.ndarray:
    """The classes that are left with about a row or more."""
    return np.flatnonzero(np.bincount(entries.classes, entries.weights) > 0.5)


def _score(name: str, predictions: Predictions) -> float:
    return METRICS[name].loss(estimate(name, predictions).loss)  # `loss` is its own inverse


def _on_true_labels(metric: Metric) -> Metric:
    return replace(
        metric,
        name=f"true-{metric.name}",
        column=f"true_{metric.column}",
        title=f"true-label {metric.title.removeprefix('test ')}",
        score=partial(_score, metric.name),
        estimates=metric.name,
    )


# Each with whether it needs probabilities.
_FORMULAS: dict[str, tuple[Callable[[Predictions, Entries], Estimate], bool]] = {
    "error": (_error, False),
    "balanced-error": (_balanced_error, False),
    "auc": (_auc, True),
    "log-loss": (_log_loss, True),
}
ON_TRUE_LABELS = {name: _on_true_labels(METRICS[name]) for name in _FORMULAS}
