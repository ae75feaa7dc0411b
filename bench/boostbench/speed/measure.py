"""One contestant on one problem, timed in a process that does nothing else."""

import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from itertools import cycle, islice
from typing import Any, NamedTuple

import joblib
import numpy as np
import psutil
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from boostbench.data.loading import load
from boostbench.data.splits import Split
from boostbench.planning import plugins

TREES_TO_PREDICT = 1000
BINS = 64
_SAMPLE_SECONDS = 0.02  # between looks at the memory in use
_TEST_ROWS = 2000  # of a generated problem


class Case(NamedTuple):
    """A data set of the catalogue or, given its rows, a generated problem."""

    name: str
    depth: int
    rows: int = 0
    features: int = 0
    classes: int = 0
    zeros: float = 0.0

    def data(self) -> tuple[np.ndarray, ...]:
        """X and y to fit, then X and y to test, as float32."""
        if not self.rows:
            data = load(self.name)
            parts = [(data.X[r].reshape(len(r), -1), data.y[r]) for r in Split().rows(data, 0)]
            return tuple(a for X, y in parts for a in (np.array(X, "f4"), np.array(y)))
        random, n = np.random.default_rng(0), self.rows + _TEST_ROWS
        X = random.standard_normal((n, self.features), "f4")
        if self.zeros:
            X[random.random(X.shape, "f4") < self.zeros] = 0
        telling = X[:, : max(8, self.features // 4)]
        hidden = np.abs(telling @ random.standard_normal((telling.shape[1], 16), "f4"))
        scores = (hidden - hidden.mean(axis=0)) @ random.standard_normal((16, self.classes), "f4")
        y = np.unique(scores.argmax(axis=1), return_inverse=True)[1]
        return X[: self.rows], y[: self.rows], X[self.rows :], y[self.rows :]


class Trial(NamedTuple):
    contestant: str
    case: Case
    rounds: int
    seconds: float = np.inf  # it does fewer rounds, if these would take longer
    seed: int = 0
    device: str = "cpu"
    predicts: bool = False


class Timing(NamedTuple):
    rounds: int
    seconds: float  # of the whole fit, with binning
    round_ms: float  # without binning
    error_pct: float
    predict_ms: float  # for the test rows, with `TREES_TO_PREDICT` trees
    grown_mb: float = 0.0  # over what the process held before the fit, data included
    peak_mb: float = 0.0


def measure(trial: Trial) -> Timing:
    # Forked from a server that has imported this module, and so starts at once.
    context = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
    context.set_forkserver_preload(
        [__name__, "boostzoo.boosters.noise_aware.booster", "boostzoo.boosters.samme"]
    )
    with ProcessPoolExecutor(1, context) as pool:
        process = psutil.Process(pool.submit(_get_ready, trial).result())
        before = peak = process.memory_info().rss
        timing = pool.submit(_time, trial)
        while not wait([timing], _SAMPLE_SECONDS).done:
            peak = max(peak, process.memory_info().rss)
        return timing.result()._replace(grown_mb=(peak - before) / 1e6, peak_mb=peak / 1e6)


_data: list[np.ndarray] = []
Rounds = Iterator[Callable[[np.ndarray], np.ndarray]]  # after each round, a way to predict


def _get_ready(trial: Trial) -> int:
    """Read the data, and load or compile the code on a little of it."""
    _data[:] = X, y, X_test, _ = trial.case.data()
    few = np.union1d(np.arange(200), np.unique(y, return_index=True)[1])
    next(_rounds(trial._replace(rounds=1), X[few], y[few]))(X_test[:9])
    if trial.device == "cuda":  # kernels are compiled for each shape of table
        next(_rounds(trial._replace(rounds=1), X, y))
    return os.getpid()


def _time(trial: Trial) -> Timing:
    (X, y, X_test, y_test), ends = _data, [time.perf_counter()]
    if trial.contestant == "sklearn":
        model = _scikit_learn(trial, X, y)
        ends, predict = list(np.linspace(0, model.seconds, len(model) + 1)), model.predict
    else:
        for predict in _rounds(trial, X, y):  # noqa: B007  (the last one is wanted)
            ends.append(time.perf_counter())
            if ends[-1] - ends[0] > trial.seconds and len(ends) > 3:
                break
    round_ms = 1000 * np.mean(np.diff(ends)[1:] if len(ends) > 2 else np.diff(ends))
    error, predict_ms = 100 * np.mean(predict(X_test) != y_test), np.nan
    if trial.predicts:
        _repeat_trees(predict.__self__)
        started = time.perf_counter()
        predict(X_test)
        predict_ms = 1000 * (time.perf_counter() - started)
    return Timing(len(ends) - 1, ends[-1] - ends[0], round_ms, error, predict_ms)


def _scikit_learn(trial: Trial, X: np.ndarray, y: np.ndarray) -> Any:
    """It cannot be stopped midway, so a first round tells how many there is time for."""

    def fit(rounds: int) -> Any:
        tree, started = DecisionTreeClassifier(max_depth=trial.case.depth), time.perf_counter()
        model = AdaBoostClassifier(tree, n_estimators=rounds, random_state=trial.seed).fit(X, y)
        model.seconds = time.perf_counter() - started
        return model

    if trial.seconds == np.inf:
        return fit(trial.rounds)
    first = fit(1)
    rounds = min(trial.rounds, int(trial.seconds / first.seconds))
    return fit(rounds) if rounds > 1 else first


def _rounds(trial: Trial, X: np.ndarray, y: np.ndarray) -> Rounds:
    if trial.contestant == "sklearn":
        yield _scikit_learn(trial, X, y).predict
    elif trial.contestant in ("lightgbm", "xgboost"):
        yield from (_lightgbm if trial.contestant == "lightgbm" else _xgboost)(trial, X, y)
    else:
        params = {"max_depth": trial.case.depth, "random_state": trial.seed, "device": trial.device}
        model = plugins.build(trial.contestant, params, trial.rounds)
        yield from (model.predict for _ in model.fit_rounds(X, y))


def _lightgbm(trial: Trial, X: np.ndarray, y: np.ndarray) -> Rounds:
    import lightgbm

    K, depth = int(y.max()) + 1, trial.case.depth
    params: Any = {"objective": "multiclass", "num_class": K} if K > 2 else {"objective": "binary"}
    params |= {"max_depth": depth, "num_leaves": 2**depth, "max_bin": BINS, "verbosity": -1}
    params |= {"num_threads": joblib.cpu_count()}
    model = lightgbm.Booster(params, lightgbm.Dataset(X, y, params=params))
    for _ in range(trial.rounds):
        model.update()
        yield lambda rows: _labels(model.predict(rows))


def _xgboost(trial: Trial, X: np.ndarray, y: np.ndarray) -> Rounds:
    import xgboost

    K, data = int(y.max()) + 1, xgboost.QuantileDMatrix(X, y, max_bin=BINS)
    params: Any = {
        "objective": "multi:softprob",
        "num_class": K,
        "multi_strategy": "multi_output_tree",
    }
    params = params if K > 2 else {"objective": "binary:logistic"}
    params |= {
        "max_depth": trial.case.depth,
        "max_bin": BINS,
        "eta": 0.1,
        "nthread": joblib.cpu_count(),
    }
    model = xgboost.Booster(params, [data])
    for done in range(trial.rounds):
        model.update(data, done)
        yield lambda rows: _labels(model.inplace_predict(rows))


def _labels(p: Any) -> np.ndarray:
    return p.argmax(axis=1) if p.ndim > 1 else p > 0.5


def _repeat_trees(model: Any) -> None:
    """A thousand would take scikit-learn hours to fit, so both sides repeat the trees they have."""
    votes = model.estimator_weights_[: len(model.estimators_)]
    model.estimators_ = list(islice(cycle(model.estimators_), TREES_TO_PREDICT))
    if hasattr(model, "history_"):
        model.history_ = list(islice(cycle(model.history_), TREES_TO_PREDICT))
    else:
        model.estimator_weights_ = np.resize(votes, TREES_TO_PREDICT)
