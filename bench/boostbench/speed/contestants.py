"""Our boosters and their rivals, each set to the same depth, bins and cores.

A rival goes through its own library's training call, with its defaults otherwise, and is told
which columns are categories.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from boostbench.planning import plugins
from boostbench.speed.cases import Case

BINS = 64
LIBRARIES = ["lightgbm", "xgboost", "catboost"]
_LEAST_ROUNDS = 3

Predict = Callable[[Any], np.ndarray]


class Trial(NamedTuple):
    contestant: str
    case: Case
    rounds: int
    seconds: float = np.inf  # it does fewer rounds, if these would take longer
    seed: int = 0
    device: str = "cpu"
    predicted_rows: tuple[int, ...] = ()  # numbers of rows to time the fitted model on


@dataclass
class Clock:
    """When a fit began, and when each of its rounds ended."""

    seconds: float
    times: list[float] = field(default_factory=lambda: [time.perf_counter()])

    def round_ends(self) -> bool:
        """Whether the fit should stop. The first round, with its binning, does not count."""
        self.times.append(time.perf_counter())
        return self.times[-1] - self.times[1] > self.seconds and len(self.times) > _LEAST_ROUNDS


def installed_libraries() -> list[str]:
    return [name for name in LIBRARIES if find_spec(name)]


def fit(trial: Trial, X: Any, y: np.ndarray, clock: Clock) -> Predict:
    """Gives the contestant's quickest way to probabilities: each class's, or the second of two."""
    return _RIVALS.get(trial.contestant, _ours)(trial, X, y, clock)


def _ours(trial: Trial, X: Any, y: np.ndarray, clock: Clock) -> Predict:
    params = {"max_depth": trial.case.depth, "random_state": trial.seed, "device": trial.device}
    model = plugins.build(trial.contestant, params, trial.rounds)
    for _ in model.fit_rounds(X, y):
        if clock.round_ends():
            break
    return model.predict_proba


def _scikit_learn(trial: Trial, X: Any, y: np.ndarray, clock: Clock) -> Predict:
    """It cannot be stopped midway, so a first round tells how many there is time for."""

    def numbers(rows: Any) -> np.ndarray:
        return np.nan_to_num(np.asarray(rows, "f4"), nan=-1)

    def fit_rounds(rounds: int) -> Any:
        tree, started = DecisionTreeClassifier(max_depth=trial.case.depth), time.perf_counter()
        model = AdaBoostClassifier(tree, n_estimators=rounds, random_state=trial.seed).fit(rows, y)
        clock.times = np.linspace(started, time.perf_counter(), len(model) + 1).tolist()
        return model

    rows, rounds = numbers(X), trial.rounds
    if clock.seconds < np.inf:
        model = fit_rounds(1)
        rounds = min(rounds, int(clock.seconds / np.ptp(clock.times)))
    if rounds > 1 or clock.seconds == np.inf:
        model = fit_rounds(rounds)
    return lambda new: model.predict_proba(numbers(new))


def _lightgbm(trial: Trial, X: Any, y: np.ndarray, clock: Clock) -> Predict:
    import lightgbm

    K, depth = int(y.max()) + 1, trial.case.depth
    params: Any = {"objective": "multiclass", "num_class": K} if K > 2 else {"objective": "binary"}
    params |= {"max_depth": depth, "num_leaves": 2**depth, "max_bin": BINS, "verbosity": -1}
    params |= {"num_threads": joblib.cpu_count(), "seed": trial.seed}
    model = lightgbm.Booster(params, lightgbm.Dataset(X, y, params=params))
    for _ in range(trial.rounds):
        model.update()
        if clock.round_ends():
            break
    return lambda rows: np.asarray(model.predict(rows))


def _xgboost(trial: Trial, X: Any, y: np.ndarray, clock: Clock) -> Predict:
    """With more than two classes it grows one tree a round, with vector leaves, as we do."""
    import xgboost

    K = int(y.max()) + 1
    params: Any = {"objective": "binary:logistic"}
    if K > 2:
        params = {"objective": "multi:softprob", "num_class": K}
        params |= {} if isinstance(X, pd.DataFrame) else {"multi_strategy": "multi_output_tree"}
    params |= {"max_depth": trial.case.depth, "max_bin": BINS, "eta": 0.1}
    params |= {"nthread": joblib.cpu_count(), "seed": trial.seed}
    data = xgboost.QuantileDMatrix(X, y, max_bin=BINS, enable_categorical=True)
    model = xgboost.Booster(params, [data])
    for done in range(trial.rounds):
        model.update(data, done)
        if clock.round_ends():
            break
    return model.inplace_predict


def _catboost(trial: Trial, X: Any, y: np.ndarray, clock: Clock) -> Predict:
    from catboost import CatBoostClassifier

    categories = X.select_dtypes("category").columns.tolist() if isinstance(X, pd.DataFrame) else []

    def without_gaps(rows: Any) -> Any:
        """It refuses a gap among categories, so those become one more."""
        gappy = [name for name in categories if rows[name].hasnans]
        filled = {name: rows[name].cat.add_categories(-1).fillna(-1) for name in gappy}
        return rows.assign(**filled) if gappy else rows

    class Watch:
        def after_iteration(self, _: Any) -> bool:
            return not clock.round_ends()

    model = CatBoostClassifier(
        trial.rounds,
        depth=trial.case.depth,
        border_count=BINS - 1,
        thread_count=joblib.cpu_count(),
        random_seed=trial.seed,
        allow_writing_files=False,
        verbose=False,
    )
    model.fit(without_gaps(X), y, cat_features=categories, callbacks=[Watch()])
    return lambda rows: model.predict_proba(without_gaps(rows))


_RIVALS = {
    "sklearn": _scikit_learn,
    "lightgbm": _lightgbm,
    "xgboost": _xgboost,
    "catboost": _catboost,
}
