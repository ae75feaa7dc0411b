"""What each test row adds to a fit's loss, less what an average row adds.

Summed over a unit of rows and squared, these give the variance that comes from the draw of the
test rows. For AUC this is DeLong's variance.
"""

from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata

from boostbench.report.statistics.spread import Tested
from boostbench.results import true_labels
from boostbench.results.metrics import Metric
from boostbench.results.predictions import Predictions

_BY_CLASS = ("balanced-error", "auc")
_BLOCKS = 100


def tested(metric: Metric, predictions: Predictions) -> Tested:
    """One fit, by any metric. One that has no formula here is jackknifed."""
    if metric.estimates:
        return _on_true_labels(metric.estimates, predictions)
    loss, units = metric.loss(metric.score(predictions)), units_of(predictions)
    if metric.name not in _FORMULAS:
        return _jackknifed(metric, predictions, loss)
    effects = _FORMULAS[metric.name](predictions)
    worth = _evenness(predictions.truth) if metric.name in _BY_CLASS else 1.0
    return Tested(np.array([loss]), units, effects[:, None], worth)


def averaged(losses: np.ndarray, units: np.ndarray) -> Tested:
    """One fit, whose loss is the mean of its rows' `losses`."""
    return Tested(losses.mean(keepdims=True), units, _of_mean(losses)[:, None])


def units_of(predictions: Predictions) -> np.ndarray:
    return predictions.rows if predictions.groups is None else predictions.groups


def _on_true_labels(name: str, predictions: Predictions) -> Tested:
    """A checked row's effect is weighted, so the luck of the sample is part of the rows' share."""
    loss, effects = true_labels.estimate(name, predictions)
    worth = true_labels.rows_worth(predictions) / len(effects)
    return Tested(np.array([loss]), units_of(predictions), effects[:, None], worth)


def _jackknifed(metric: Metric, predictions: Predictions, loss: float) -> Tested:
    """Blocks stand in for the units. A row is in the same block in every fit."""
    units = units_of(predictions)
    block_of = units % _BLOCKS
    blocks, sizes = np.unique(block_of, return_counts=True)
    without = np.array([metric.score(predictions.take(block_of != block)) for block in blocks])
    effects = np.nan_to_num(loss - metric.loss(without)) * (1 - sizes / len(units))
    worth = len(np.unique(units)) / len(blocks)
    return Tested(np.array([loss]), blocks, (effects - effects.mean())[:, None], worth)


def _evenness(truth: np.ndarray) -> float:
    """What a row is worth, on average, to a metric that weighs all classes alike."""
    counts = np.unique(truth, return_counts=True)[1]
    return len(counts) ** 2 / (1 / counts).sum() / len(truth)


def _of_mean(losses: np.ndarray) -> np.ndarray:
    return (losses - losses.mean()) / len(losses)


def _error(predictions: Predictions) -> np.ndarray:
    return _of_mean(100.0 * (predictions.labels != predictions.truth))


def _balanced_error(predictions: Predictions) -> np.ndarray:
    wrong = 100.0 * (predictions.labels != predictions.truth)
    _, class_of, counts = np.unique(predictions.truth, return_inverse=True, return_counts=True)
    by_class = np.bincount(class_of, wrong) / counts
    return (wrong - by_class[class_of]) / counts[class_of] / len(counts)


def _log_loss(predictions: Predictions) -> np.ndarray:
    p = _probabilities(predictions)
    of_truth = p[np.arange(len(p)), predictions.truth].astype(float)
    return _of_mean(-np.log(of_truth.clip(np.finfo(float).eps)))


def _auc(predictions: Predictions) -> np.ndarray:
    whole = predictions.whole_rows()  # the others have no say in it
    counted = np.isin(predictions.rows, whole.rows)
    p, truth, effects = _probabilities(whole), whole.truth, np.zeros(len(counted))
    if p.shape[1] == 2:
        effects[counted] = _misordered(p[:, 1].astype(float) - p[:, 0], truth == 1)
        return effects
    classes = np.unique(truth)
    for label in classes:
        effects[counted] += _misordered(p[:, label], truth == label) / len(classes)
    return effects


def _misordered(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """From the share of the other side's rows that each row is ordered wrongly against."""
    ranks, effects = rankdata(scores), np.empty(len(scores))
    for side, sign in ((positive, -1), (~positive, 1)):
        others_below = (ranks[side] - rankdata(scores[side])) / (~side).sum()
        effects[side] = _of_mean(sign * others_below)
    return effects


def _probabilities(predictions: Predictions) -> np.ndarray:
    assert predictions.probabilities is not None  # such a cell has no score to explain
    return predictions.probabilities


_FORMULAS: dict[str, Callable[[Predictions], np.ndarray]] = {
    "error": _error,
    "balanced-error": _balanced_error,
    "auc": _auc,
    "log-loss": _log_loss,
}
