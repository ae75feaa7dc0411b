"""The noise-aware booster beside five early-stopped folds of LightGBM, each with its defaults."""

import pickle
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from boostbench.console import console
from boostbench.data import catalogue
from boostbench.data.loading import load
from boostbench.data.splits import Split
from boostbench.errors import UserError
from boostbench.planning import plugins
from boostbench.speed.cases import Case
from boostbench.speed.sheets import NAMES, Cell, Ratio, Sheet

_TABLES = (
    "adult amazon bank-marketing blood-transfusion cmc credit-approval credit-g diabetes "
    "electricity eucalyptus kc1 kr-vs-kp magic phoneme qsar-biodeg sick soybean spambase "
    "theorem-proving yeast"
)
_SPLIT = Split(test_share=0.35, most_train=5000)  # the arena's
_LARGE = Case("50,000 × 20, 2 classes", 0, 50_000, 20, 2)
_PARAMS: dict[str, dict[str, Any]] = {"noise-aware": {}, "lightgbm": {"search": False}}
_CALLS = 50


def benchmark(names: list[str]) -> list[Sheet]:
    if reason := plugins.lacking(_build("lightgbm")):
        raise UserError(f"The noise-aware booster is timed beside LightGBM. {reason}")
    fits = Sheet("noise-aware-fits", "Seconds of one core for a whole fit")
    models = Sheet("noise-aware-model", "The model of the last table")
    X = np.random.default_rng(0).random((200, 3))
    _build("noise-aware").fit(X, X[:, 0] > X[:, 1])  # compiles
    for name, X, y in _problems(names):
        console.print(f"Timing whole fits on {name}...")
        (ours, our_seconds), (theirs, their_seconds) = (_fit(who, X, y) for who in _PARAMS)
        seconds = {NAMES["noise-aware"]: our_seconds, NAMES["lightgbm"]: their_seconds}
        fits.rows.append(
            {"Data": name, **seconds, "Ours takes": Ratio(our_seconds / their_seconds)}
        )
    fits.add_mean("Geometric mean", fits.rows.copy())
    for who, model in zip(_PARAMS, (ours, theirs), strict=True):
        models.rows.append({"Booster": NAMES[who], **_deployed(model, getattr(X, "values", X))})
    return [fits, models]


def _problems(names: list[str]) -> Iterator[tuple[str, Any, np.ndarray]]:
    for name in catalogue.expand(names or _TABLES.split()):
        data = load(name)
        rows, _ = _SPLIT.rows(data, seed=0)
        yield name, data.rows(rows), data.y[rows]
    if not names:
        large = _LARGE.data()
        yield _LARGE.name, large.X, large.y


def _build(booster: str) -> Any:
    return plugins.build(booster, _PARAMS[booster] | {"n_jobs": 1, "random_state": 0})


def _fit(booster: str, X: Any, y: np.ndarray) -> tuple[Any, float]:
    model, started = _build(booster), time.process_time()
    return model.fit(X, y), time.process_time() - started


def _deployed(model: Any, X: np.ndarray) -> dict[str, Cell]:
    def seconds(rows: np.ndarray) -> float:
        started = time.process_time()
        model.predict_proba(rows)
        return time.process_time() - started

    one_row = float(np.median([seconds(X[[row % len(X)]]) for row in range(_CALLS)]))
    return {
        "MB": len(pickle.dumps(model)) / 1e6,
        "Milliseconds for one row": 1000 * one_row,
        "Microseconds a row, for many": 1e6 * seconds(X) / len(X),
    }
