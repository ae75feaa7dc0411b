"""Fitting one booster to all training rows, with the scores of rows that were held out."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone

from boostbench.cell.checks import Checks
from boostbench.cell.predicting import all_classes, for_users
from boostbench.console import progress
from boostbench.data.dataset import Dataset
from boostbench.deployment import held_out, importance
from boostbench.deployment.card import Card, Importances, Scores, Takes, Threshold
from boostbench.deployment.held_out import Fold
from boostbench.deployment.model import FittedModel
from boostbench.deployment.threshold import Aim
from boostbench.errors import UserError
from boostbench.results.metrics import METRICS
from boostbench.results.predictions import Predictions
from boostzoo.network_booster import NetworkBooster

_LASTING_OPTIONS = "target", "header", "encoding", "missing", "decimal", "latest_year"


@dataclass
class Training:
    data: Dataset
    unfitted: Any
    metric: str | None = None  # by which columns matter
    aim: Aim | None = None
    seed: int = 0

    def run(self, booster_id: str, data_name: str, options: dict[str, Any]) -> FittedModel:
        """`options` are those that the data was read with."""
        data = self.data
        self._check_request()
        found, method = self._held_out()
        threshold = self._threshold(found)
        card = Card(
            release=version("boostbench"),
            booster=booster_id,
            data=data_name,
            rows=data.n_train,
            checked_rows=len(Checks.of(data, self._rows).true_labels),
            classes=data.classes[self._booster.classes_].tolist(),
            takes=_takes(data),
            columns=_kinds(data),
            id=data.id_name,
            layout=data.layout,
            reading={name: options[name] for name in _LASTING_OPTIONS if name in options},
            threshold=threshold,
            held_out=held_out.score(found, data.classes, threshold, method),
            test=self._test_scores(threshold) if data.has_test_rows else None,
            importances=self._importances(),
        )
        return FittedModel(for_users(self._booster, data.classes), card)

    def _check_request(self) -> None:
        """Before any time is spent."""
        if self.aim:
            self.aim.positive_among(self.data.classes, self.data.given)
        needs_probabilities = self.aim or self.metric in ("auc", "log-loss")
        if needs_probabilities and not hasattr(self.unfitted, "predict_proba"):
            raise UserError("This classifier gives no probabilities, for a threshold or a metric.")

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.arange(self.data.n_train)

    @cached_property
    def _booster(self) -> Any:
        return self._fit(self._rows, "Fitting to all rows")

    @cached_property
    def _folds(self) -> list[Fold]:
        splits = held_out.splits(self.data, self.seed)
        if isinstance(self.unfitted, NetworkBooster):  # each further fold would be too slow
            splits = islice(splits, 1)
        return [
            Fold(self._fit(train, f"Fitting fold {number}"), out)
            for number, (train, out) in enumerate(splits, start=1)
        ]

    def _fit(self, rows: np.ndarray, title: str) -> Any:
        data, booster = self.data, clone(self.unfitted).set_params(random_state=self.seed)
        checks, y = Checks.of(data, rows), data.given[rows]
        extras = checks.arguments_for(booster, y)
        groups = None if data.groups is None else data.groups[rows]
        y = y if extras else checks.correct(y)
        rounds = booster.fit_rounds(data.rows(rows), y, groups=groups, **extras)
        try:
            deque(progress(title, "rounds", rounds), maxlen=0)
        except (ValueError, MemoryError) as error:
            raise UserError(f"The fit failed: {error}") from None
        return booster

    @property
    def _cross_validates_itself(self) -> bool:
        """Its own folds are random, so they cannot tell how it does on later rows."""
        return hasattr(self._booster, "held_out_proba_") and not held_out.is_by_time(self.data)

    def _held_out(self) -> tuple[Predictions, str]:
        data = self.data
        if self._cross_validates_itself:
            p = all_classes(self._booster.held_out_proba_, self._booster, len(data.classes))
            found = held_out.predictions(data, self._rows, p.argmax(axis=1), p)
            return found.whole_rows(), "the booster's own folds"
        found = Predictions.joined([held_out.of_fold(fold, data) for fold in self._folds])
        if held_out.is_by_time(data):
            return found, "the latest rows"
        return found, "one fold" if len(self._folds) == 1 else f"{len(self._folds)} folds"

    def _threshold(self, found: Predictions) -> Threshold | None:
        if not self.aim or found.probabilities is None:
            return None
        positive = self.aim.positive_among(self.data.classes, self.data.given)
        rows, truth, weights = held_out.true_classes(found)
        name, p = str(self.data.classes[positive]), found.probabilities[rows, positive]
        return self.aim.threshold(name, p, truth == positive, weights)

    def _test_scores(self, threshold: Threshold | None) -> Scores:
        data = self.data
        found = held_out.of_fold(Fold(self._booster, np.arange(data.n_train, len(data.y))), data)
        return held_out.score(found, data.classes, threshold, "the test rows")

    def _importances(self) -> Importances | None:
        if not (names := list(_kinds(self.data))):
            return None
        if self._cross_validates_itself and hasattr(self._booster, "feature_importances_"):
            own = self._booster.feature_importances_
            return importance.ranked(names, own, "the booster's own measure")
        usual = "log-loss" if hasattr(self.unfitted, "predict_proba") else "error"
        metric = METRICS[self.metric or usual]
        rises = importance.by_shuffling(self._folds, self.data, metric, self.seed)
        return importance.ranked(names, rises, f"the harm to {metric.title} of shuffling each")


def _takes(data: Dataset) -> Takes:
    if data.streamed or data.backbone:
        return "images"
    return "table" if data.columns else "array"


def _kinds(data: Dataset) -> dict[str, str]:
    """Of each feature, by its name. Images have none."""
    if data.columns:
        return {column.name: column.kind for column in data.columns.features}
    if _takes(data) == "images" or data.X.ndim > 2:
        return {}
    return {str(number + 1): "number" for number in range(data.X.shape[1])}
