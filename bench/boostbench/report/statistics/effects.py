"""What each test row adds to a fit's loss, less what an average row adds.

Summed over a unit of rows and squared, these give the variance that comes from the draw of the
test rows. For AUC this is DeLong's variance.
"""

from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata

from boostbench.results.metrics import Metric
from boostbench.results.predictions import Predictions


def row_effects(metric: Metric, predictions: Predictions) -> np.ndarray:
    return _FORMULAS[metric.name](predictions)


def evenness(metric: Metric, truth: np.ndarray) -> float:
    """What a row is worth, on average, to a metric that weighs all classes alike."""
    if metric.name not in ("balanced-error", "auc"):
        return 1.0
    counts = np.unique(truth, return_counts=True)[1]
    return len(counts) ** 2 / (1 / counts).sum() / len(truth)


def of_mean(losses: np.ndarray) -> np.ndarray:
    return (losses - losses.mean()) / len(losses)


def _error(predictions: Predictions) -> np.ndarray:
    return of_mean(100.0 * (predictions.labels != predictions.truth))


def _balanced_error(predictions: Predictions) -> np.ndarray:
    wrong = 100.0 * (predictions.labels != predictions.truth)
    _, class_of, counts = np.unique(predictions.truth, return_inverse=True, return_counts=True)
    by_class = np.bincount(class_of, wrong) / counts
    return (wrong - by_class[class_of]) / counts[class_of] / len(counts)


def _log_loss(predictions: Predictions) -> np.ndarray:
    p = _probabilities(predictions)
    of_truth = p[np.arange(len(p)), predictions.truth].astype(float)
    return of_mean(-np.log(of_truth.clip(np.finfo(float).eps)))


def _auc(predictions: Predictions) -> np.ndarray:
    p, truth = _probabilities(predictions), predictions.truth
    if p.shape[1] == 2:
        return _misordered(p[:, 1].astype(float) - p[:, 0], truth == 1)
    classes = np.unique(truth)
    effects = np.zeros(len(truth))
    for label in classes:
        effects += _misordered(p[:, label], truth == label) / len(classes)
    return effects


def _misordered(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """From the share of the other side's rows that each row is ordered wrongly against."""
    ranks, effects = rankdata(scores), np.empty(len(scores))
    for side, sign in ((positive, -1), (~positive, 1)):
        others_below = (ranks[side] - rankdata(scores[side])) / (~side).sum()
        effects[side] = of_mean(sign * others_below)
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
