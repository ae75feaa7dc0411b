"""Checked rows: the few training rows whose true labels a cell's booster is told."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import hash as hash_of
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils.validation import has_fit_parameter

from boostbench.data.dataset import UNCHECKED, Dataset
from boostzoo.data.folds import Splitter
from boostzoo.noise.drawing import draw_rows

_FOLDS = 3
_SCREENED: dict[str, np.ndarray] = {}  # every booster's cell would find the same


@dataclass(frozen=True)
class Checks:
    """Both are by position among the training rows."""

    true_labels: dict[int, int]
    chances: dict[int, float]

    @classmethod
    def of(cls, data: Dataset, rows: np.ndarray) -> "Checks":
        """Those that a person has checked, among the `rows` of a data set."""
        if data.checked is None or data.chances is None:
            return cls({}, {})
        true, chances = data.checked[rows], data.chances[rows]
        known = np.flatnonzero(true != UNCHECKED).tolist()
        return cls({n: int(true[n]) for n in known}, {n: float(chances[n]) for n in known})

    @classmethod
    def simulated(cls, splitter: Splitter, truth: np.ndarray, count: int, seed: int) -> "Checks":
        """As if a person had checked `count` rows, drawn by a model that is no contestant."""
        if (key := hash_of((splitter.X, splitter.y, splitter.given, seed))) not in _SCREENED:
            _SCREENED[key] = _disagreement(splitter, seed)
        chances = draw_rows(_SCREENED[key], count, seed)
        return cls({row: int(truth[row]) for row in chances}, chances)

    def correct(self, y: np.ndarray) -> np.ndarray:
        corrected = y.copy()
        corrected[list(self.true_labels)] = list(self.true_labels.values())
        return corrected

    def arguments_for(self, model: Any, y: np.ndarray) -> dict[str, Any]:
        """For its `fit`, beside the labels `y` as given; none if it needs them corrected."""
        has_every_class = np.isin(list(self.true_labels.values()), y).all()
        if self.true_labels and has_every_class and has_fit_parameter(model, "true_labels"):
            return {"true_labels": self.true_labels, "check_chances": self.chances}
        return {}


def _disagreement(splitter: Splitter, seed: int) -> np.ndarray:
    """One less each label's held-out probability, by a small, plain model."""
    X, y = np.asarray(splitter.X).reshape(len(splitter.y), -1), splitter.y
    fold_of, p_label = splitter.folds(_FOLDS, seed), np.zeros(len(y))
    for fold in np.unique(fold_of):
        out = fold_of == fold
        model = HistGradientBoostingClassifier(
            max_iter=40, max_depth=4, l2_regularization=5, early_stopping=False, random_state=seed
        )
        seen = ~np.isnan(X[~out]).all(axis=0)  # it refuses a column with no value
        p = model.fit(X[~out][:, seen], y[~out]).predict_proba(X[out][:, seen])
        p_label[out] = (p[:, : len(model.classes_)] * (y[out, None] == model.classes_)).sum(axis=1)
    return 1 - p_label
