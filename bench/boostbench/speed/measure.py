"""One contestant on one problem, timed in a process that does nothing else."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor, wait
from typing import Any, NamedTuple

import numpy as np
import psutil

from boostbench.speed.cases import Rows
from boostbench.speed.contestants import Clock, Predict, Trial, fit, installed_libraries

_SAMPLE_SECONDS = 0.05  # between looks at the memory in use
_SHORT_FIT = 0.4  # seconds; one that is shorter is made three times, and the quickest counts
_PREDICTING_SECONDS = 0.2  # at least; the median call counts
_WARMING_VALUES = 500_000  # enough to need the code for threads


class Timing(NamedTuple):
    rounds: int
    seconds: float  # of the whole fit, with binning
    round_ms: float  # of the rounds after the first, and so without binning
    error_pct: float
    predict_ms: tuple[float, ...] = ()  # for each of the trial's `predicted_rows`
    grown_mb: float = 0.0  # over what the process held before the fit, data included
    peak_mb: float = 0.0


def measure(trial: Trial) -> Timing:
    # Forked from a server that has imported these modules, and so starts at once.
    context = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
    ours = ["boostzoo.boosters.noise_aware.booster", "boostzoo.boosters.samme"]
    context.set_forkserver_preload([__name__, *ours, *installed_libraries()])
    with ProcessPoolExecutor(1, context) as pool:
        process = psutil.Process(pool.submit(_get_ready, trial).result())
        before = peak = process.memory_info().rss
        timing = pool.submit(_time, trial)
        while not wait([timing], _SAMPLE_SECONDS).done:
            peak = max(peak, process.memory_info().rss)
        return timing.result()._replace(grown_mb=(peak - before) / 1e6, peak_mb=peak / 1e6)


_data: list[Rows] = []


def _get_ready(trial: Trial) -> int:
    """Read the data, and load or compile the code on some of it."""
    _data[:] = [trial.case.data()]
    X, y = _data[0].X, _data[0].y
    n_rows = max(40_000 if X.shape[1] < 100 else 0, _WARMING_VALUES // X.shape[1])
    if trial.contestant in ("sklearn", *installed_libraries()):
        n_rows = 200
    if trial.device == "cuda":  # kernels are compiled for each shape of table
        n_rows = len(y)
    some = np.union1d(np.arange(min(n_rows, len(y))), np.unique(y, return_index=True)[1])
    fit(trial._replace(rounds=2), X.take(some, axis=0), y[some], Clock(np.inf))
    return os.getpid()


def _time(trial: Trial) -> Timing:
    X, y, X_test, y_test = _data[0]
    fits: list[np.ndarray] = []
    while not fits or (len(fits) < 3 and fits[0].sum() < _SHORT_FIT):
        clock = Clock(trial.seconds)
        predict = fit(trial, X, y, clock)
        fits.append(np.diff(clock.times))
    rounds, p = min(fits, key=np.sum), predict(X_test)
    wrong = (p.argmax(axis=1) if p.ndim > 1 else p > 0.5) != y_test
    return Timing(
        rounds=len(rounds),
        seconds=rounds.sum(),
        round_ms=1000 * np.mean(rounds[1:] if len(rounds) > 1 else rounds),
        error_pct=100 * wrong.mean(),
        predict_ms=tuple(_time_prediction(predict, X, count) for count in trial.predicted_rows),
    )


def _time_prediction(predict: Predict, X: Any, n_rows: int) -> float:
    """Every call is given other rows, so that none finds its path already in the cache."""
    random, times = np.random.default_rng(0), [0.0]
    predict(X.take(random.integers(len(X), size=n_rows), axis=0))
    while sum(times) < _PREDICTING_SECONDS or len(times) <= 3:
        rows = X.take(random.integers(len(X), size=n_rows), axis=0)
        started = time.perf_counter()
        predict(rows)
        times.append(time.perf_counter() - started)
    return 1000 * float(np.median(times[1:]))
