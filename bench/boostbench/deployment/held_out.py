"""Predictions for rows that a booster has not seen, and their scores."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from boostbench.cell.predicting import probabilities
from boostbench.data.dataset import UNCHECKED, Dataset
from boostbench.data.splits import Split
from boostbench.deployment.card import Scores, Threshold
from boostbench.errors import UserError
from boostbench.results.metrics import METRICS
from boostbench.results.predictions import Predictions
from boostzoo.data.folds import Splitter, held_out_folds

_FOLDS = 5
_ENOUGH_ROWS = 10_000  # a small table needs every fold, and a large one only one


class Fold(NamedTuple):
    booster: Any
    rows: np.ndarray  # of the data set, that it has not seen


def is_by_time(data: Dataset) -> bool:
    return data.times is not None and not data.has_test_rows


def splits(data: Dataset, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows to fit and rows to score, all of them among the training rows."""
    if is_by_time(data):
        yield Split(test_share=1 / _FOLDS).rows(data, seed)
        return
    rows, n_scored = np.arange(data.n_train), 0
    splitter = Splitter(rows, data.given[rows], data.splitter.groups[rows])
    for out in held_out_folds(splitter, _FOLDS, seed):
        if not out.any():
            raise UserError("There are too few rows or groups to hold any out.")
        yield rows[~out], rows[out]
        if (n_scored := n_scored + out.sum()) >= _ENOUGH_ROWS:
            return


def best_labels(data: Dataset) -> np.ndarray:
    """Each row's true class where it is known, and otherwise its label."""
    if data.checked is None:
        return data.y
    return np.where(data.checked == UNCHECKED, data.y, data.checked)


def predictions(fold: Fold, data: Dataset) -> Predictions:
    X = data.rows(fold.rows)
    p = probabilities(fold.booster, X, len(data.classes))
    return Predictions(fold.rows, best_labels(data)[fold.rows], fold.booster.predict(X), p)


def score(
    found: Predictions, classes: np.ndarray, threshold: Threshold | None, method: str
) -> Scores:
    truth, labels, p = found.truth, found.labels, found.probabilities
    if threshold and p is not None:
        labels = threshold.labels(p, classes)
    decided = Predictions(found.rows, truth, labels, p)
    metrics = {metric.column: metric.score(decided) for metric in METRICS.values()}
    right = np.bincount(truth[labels == truth], minlength=len(classes))

    def share_right(among: np.ndarray) -> dict[str, float]:
        counts = np.bincount(among)
        return {str(classes[k]): right[k] / counts[k] for k in np.flatnonzero(counts)}

    return Scores(
        rows=len(truth),
        method=method,
        metrics={column: value for column, value in metrics.items() if np.isfinite(value)},
        recall=share_right(truth),
        precision=share_right(labels),
    )
