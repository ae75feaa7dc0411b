"""The metrics. A new one is an entry in `METRICS`, and needs nothing to be trained again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from boostbench.results.predictions import Predictions

LEAST_PROBABILITY = np.finfo(float).eps  # as in scikit-learn's log loss


@dataclass(frozen=True)
class Metric:
    name: str  # in options and profiles
    column: str  # in tables and in MLflow
    title: str
    digits: int
    score: Callable[[Predictions], float]  # NaN where the predictions cannot give it
    higher_is_better: bool = False  # up to 1
    estimates: str | None = None  # the metric whose value on true labels this one estimates

    @property
    def worst_loss(self) -> float | None:
        """None where there is no bound, or none that is known."""
        if self.column.endswith("_pct"):
            return 100
        return 1 if (self.estimates or self.name) == "auc" else None

    def loss(self, value: Any) -> Any:
        """How far `value` is from perfect. It may be a number, an array or a frame."""
        return 1 - value if self.higher_is_better else value


def error_pct(predictions: Predictions) -> float:
    return 100 * float(np.mean(predictions.labels != predictions.truth))


def balanced_error_pct(predictions: Predictions) -> float:
    """The mean error of the classes that have test rows."""
    truth = predictions.truth
    counts, wrong = np.bincount(truth), np.bincount(truth, predictions.labels != truth)
    return 100 * float(np.mean(wrong[counts > 0] / counts[counts > 0]))


def auc(predictions: Predictions) -> float:
    """With more than two classes, the mean of each one that has test rows against the rest."""
    whole = predictions.whole_rows()
    p, truth = whole.probabilities, whole.truth
    classes = np.unique(truth)
    if p is None or len(classes) < 2:
        return np.nan
    if p.shape[1] == 2:  # near 1 a probability is rounded, but the other class's is not
        return _area(p[:, 1].astype(float) - p[:, 0], truth == 1)
    return float(np.mean([_area(p[:, label], truth == label) for label in classes]))


def log_loss(predictions: Predictions) -> float:
    if (p := predictions.probabilities) is None:
        return np.nan
    of_truth = p[np.arange(len(p)), predictions.truth].astype(float)
    return -float(np.log(of_truth.clip(LEAST_PROBABILITY)).mean())


def _area(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive row scores above a negative one. A tie counts half."""
    negatives, positives = np.sort(scores[~positive]), np.sort(scores[positive])
    below = np.searchsorted(negatives, positives, "left")
    up_to = np.searchsorted(negatives, positives, "right")
    return float((below + up_to).mean() / (2 * len(negatives)))


METRICS = {
    metric.name: metric
    for metric in [
        Metric("error", "test_error_pct", "test error in %", 2, error_pct),
        Metric(
            "balanced-error", "balanced_error_pct", "balanced error in %", 2, balanced_error_pct
        ),
        Metric("auc", "auc", "AUC", 4, auc, higher_is_better=True),
        Metric("log-loss", "log_loss", "log loss", 4, log_loss),
    ]
}
