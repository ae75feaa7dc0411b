"""Predictions for rows that a booster has not seen, and their scores."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from boostbench.cell.predicting import probabilities
from boostbench.data.dataset import UNCHECKED, Dataset
from boostbench.data.splits import Split
from boostbench.deployment.card import Scores, Threshold
from boostbench.errors import UserError
from boostbench.report.statistics.true_scores import true_label_interval
from boostbench.results.metrics import METRICS, Metric
from boostbench.results.predictions import Predictions
from boostbench.results.true_labels import ON_TRUE_LABELS, Entries, entries_of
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
        n_scored += out.sum()
        if n_scored >= _ENOUGH_ROWS and data.checked is None:  # every checked row counts
            return


def of_fold(fold: Fold, data: Dataset) -> Predictions:
    X = data.rows(fold.rows)
    p = probabilities(fold.booster, X, len(data.classes))
    return predictions(data, fold.rows, fold.booster.predict(X), p)


def predictions(
    data: Dataset, rows: np.ndarray, labels: np.ndarray, p: np.ndarray | None
) -> Predictions:
    checked = np.full(len(rows), UNCHECKED) if data.checked is None else data.checked[rows]
    chances = np.ones(len(rows)) if data.chances is None else data.chances[rows]
    return Predictions(rows, data.y[rows], labels, p, data.splitter.groups[rows], checked, chances)


def true_classes(found: Predictions) -> Entries:
    """The labels, but that each checked row also corrects those that it stands for."""
    return entries_of(found, usable=np.ones(len(found.rows), bool))


def score(
    found: Predictions, classes: np.ndarray, threshold: Threshold | None, method: str
) -> Scores:
    if threshold and found.probabilities is not None:
        found = replace(found, labels=threshold.labels(found.probabilities, classes))
    metrics = [*METRICS.values(), *ON_TRUE_LABELS.values()]
    values = {metric.column: metric.score(found) for metric in metrics}
    rows, truth, weights = true_classes(found)
    labels = found.labels[rows]
    right = np.bincount(truth, weights * (labels == truth), minlength=len(classes))

    def share_right(among: np.ndarray) -> dict[str, float]:
        counts = np.bincount(among, weights)
        present = np.flatnonzero(counts > 0.5)
        return {str(classes[k]): np.clip(right[k] / counts[k], 0, 1) for k in present}

    return Scores(
        rows=len(found.rows),
        method=method,
        metrics={column: value for column, value in values.items() if np.isfinite(value)},
        intervals={
            metric.column: _interval(metric, found)
            for metric in ON_TRUE_LABELS.values()
            if np.isfinite(values[metric.column])
        },
        recall=share_right(truth),
        precision=share_right(labels),
    )


def _interval(metric: Metric, found: Predictions) -> tuple[float, float]:
    low, high = sorted(map(metric.loss, true_label_interval(metric, [found])))
    return low, high
