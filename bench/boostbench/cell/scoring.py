"""A fitted booster to its predictions, its curve and its details. No booster scores itself."""

import math
from collections import defaultdict
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from boostbench.cell.doubts import score_doubts
from boostbench.cell.fit import Fit
from boostbench.cell.networks import score_networks
from boostbench.cell.predicting import probabilities
from boostbench.results.predictions import Predictions


class Scores(NamedTuple):
    predictions: Predictions
    curve: dict[str, list[float]]
    history: dict[str, list[float | None]]  # the booster's own numbers, at the curve's rounds
    details: dict[str, Any]


def score(fit: Fit, model: Any) -> Scores:
    data, truth = fit.data, fit.data.y[fit.test]
    rounds = fit.cell.recorded_rounds(len(model.history_))
    curve: dict[str, list[float]] = defaultdict(list, round=list(rounds))
    details: dict[str, Any] = defaultdict(list, changed_share=float(fit.corrupted.mean()))
    stages: Any
    p: np.ndarray | None
    if fit.cell.networks:
        stages, p = score_networks(fit, model, rounds, curve, details)
    else:
        for labels in model.staged_predict(fit.X, rounds):
            curve["train_error_pct"].append(100 * np.mean(labels != fit.y))
        X = data.rows(fit.test)
        stages, p = model.staged_predict(X, rounds), probabilities(model, X, len(data.classes))
    for labels in stages:
        curve["test_error_pct"].append(100 * np.mean(labels != truth))
        if fit.cell.costs is not None:
            curve["test_cost"].append(fit.costs[truth, labels].mean())
    for name, values in fit.progress.by_round.items():
        if values:
            curve[name] = [values[n - 1] for n in rounds]
    if hasattr(model, "label_doubt_"):
        details |= score_doubts(fit, model)
    predictions = Predictions(fit.test, truth, labels, p, _groups(fit))
    if data.checked is not None and data.chances is not None and data.votes is None:
        checked, chances = data.checked[fit.test], data.chances[fit.test]
        predictions = replace(predictions, checked=checked, chances=chances)
    return Scores(predictions, curve, _history(model, rounds), dict(details))


def _history(model: Any, rounds: list[int]) -> dict[str, list[float | None]]:
    def number(value: Any) -> float | None:
        return float(value) if isinstance(value, Real) and math.isfinite(value) else None

    records = [model.history_[n - 1] for n in rounds]
    names = [name for name, value in records[0].items() if isinstance(value, Real)]
    return {name: [number(r.get(name)) for r in records] for name in names if name != "round"}


def _groups(fit: Fit) -> np.ndarray | None:
    """Of the test rows, unless every row of the data set stands alone."""
    splitter = fit.data.splitter
    return splitter.groups[fit.test] if splitter.n_groups < len(fit.data.y) else None
