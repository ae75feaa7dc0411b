"""Which columns matter, for any booster: how much worse it does when one is shuffled."""

import numpy as np

from boostbench.cell.predicting import probabilities
from boostbench.data.dataset import Dataset
from boostbench.deployment.card import Importances
from boostbench.deployment.held_out import Fold
from boostbench.results.metrics import Metric
from boostbench.results.predictions import Predictions
from boostzoo.data.columns import Table

_MOST_SHUFFLES = 200  # a wider table is first narrowed down, in blocks of columns
_PREDICTED_ROWS = 200_000  # over all shuffles
_MOST_CELLS = 1_000_000  # that are predicted for one shuffle
_FEWEST_ROWS = 100


def ranked(names: list[str], values: np.ndarray, method: str) -> Importances:
    """A column whose shuffling helps, which is luck, counts as 0."""
    values = np.maximum(values, 0)
    shares = values / (values.sum() or 1)
    order = np.argsort(-shares, kind="stable")
    return Importances(method=method, shares={names[n]: round(shares[n], 6) for n in order})


def by_shuffling(folds: list[Fold], data: Dataset, metric: Metric, seed: int) -> np.ndarray:
    """For each column, the rise in the metric's loss on the folds' held-out rows."""
    shuffler, n_columns = _Shuffler(folds, data, metric, seed), data.X.shape[1]
    columns = np.arange(n_columns)
    while len(columns) > _MOST_SHUFFLES:
        blocks = np.array_split(columns, _MOST_SHUFFLES)
        order = np.argsort([-shuffler.rise(block) for block in blocks], kind="stable")
        columns = np.concatenate([blocks[n] for n in order[: _MOST_SHUFFLES // 4]])
    rises = np.zeros(n_columns)
    rises[columns] = [shuffler.rise([column]) for column in columns]
    return rises


class _Shuffler:
    def __init__(self, folds: list[Fold], data: Dataset, metric: Metric, seed: int) -> None:
        self.data, self.metric = data, metric
        n_columns, random = data.X.shape[1], np.random.default_rng(seed)
        n_rows = min(_PREDICTED_ROWS // min(n_columns, _MOST_SHUFFLES), _MOST_CELLS // n_columns)
        each = max(n_rows, _FEWEST_ROWS) // len(folds)
        self.folds = [Fold(booster, random.permutation(rows)[:each]) for booster, rows in folds]
        self.unshuffled = self._loss([])

    def rise(self, columns: np.ndarray | list[int]) -> float:
        return float(np.nan_to_num(self._loss(columns) - self.unshuffled))

    def _loss(self, columns: np.ndarray | list[int]) -> float:
        pooled = Predictions.joined([self._predictions(fold, columns) for fold in self.folds])
        return self.metric.loss(self.metric.score(pooled))

    def _predictions(self, fold: Fold, columns: np.ndarray | list[int]) -> Predictions:
        values = np.array(self.data.X[fold.rows])
        values[:, columns] = np.roll(values[:, columns], 1, axis=0)  # the rows are in random order
        X = Table(values, self.data.columns) if self.data.columns else values
        p = probabilities(fold.booster, X, len(self.data.classes))
        labels = fold.booster.predict(X) if p is None else p.argmax(axis=1)
        return Predictions(fold.rows, self.data.y[fold.rows], labels, p)
