"""`boostbench speed`: SAMME beside scikit-learn's AdaBoost, at equal depth and rounds."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor, wait
from typing import Any

import numpy as np
import psutil
from scipy.stats import gmean
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from boostbench.console import console, print_table
from boostbench.data import catalogue
from boostbench.data.loading import load
from boostbench.problems import UserError
from boostbench.run.environment import hardware
from boostzoo import SAMME

DEPTHS = {"dna": 8, "satimage": 8, "pendigits": 8, "letter": 10, "madelon": 5, "mnist": 10}
_USUAL_DEPTH = 5
_LONG_FIT_SECONDS = 100  # a fit that takes longer is not repeated with further seeds
_SAMPLE_SECONDS = 0.02  # between looks at the memory in use


def benchmark(names: list[str], rounds: int | None, seeds: int) -> None:
    if min(seeds, 1 if rounds is None else rounds) < 1:
        raise UserError("--rounds and --seeds must be at least 1.")
    try:
        names = catalogue.expand(names or list(DEPTHS))
    except ValueError as error:
        raise UserError(error) from None
    for name in names:
        load(name)

    rows, ratios = [], []
    for name in names:
        depth, length = DEPTHS.get(name, _USUAL_DEPTH), rounds or (20 if name == "mnist" else 200)
        console.print(f"Timing {name}: depth {depth}, {length} rounds...")
        ours, peer = (_measure(name, side, depth, length, seeds) for side in ("ours", "peer"))
        ratios.append(np.median(peer[:, 0]) / np.median(ours[:, 0]))
        times = [f"{np.median(side[:, 0]):.2f}" for side in (ours, peer)]
        errors = [_mean_and_spread(side[:, 1]) for side in (ours, peer)]
        memory = [f"{side[:, 2].max():.0f}" for side in (ours, peer)]
        rows.append([name, str(depth), *times, f"{ratios[-1]:.1f}x", *errors, *memory])

    def both(what: str) -> list[str]:
        return [f"{what}\nSAMME", f"{what}\nsklearn"]

    header = ["data", "depth", *both("ms/round"), "speed-up", *both("error %"), *both("peak MB")]
    title = f"Fit time with binning, median of up to {seeds} seeds, on {hardware('cpu')}"
    print_table(title, header, rows, left=1)
    console.print(f"Speed-up: {gmean(ratios):.1f}x by geometric mean, {min(ratios):.1f}x at least.")


def _mean_and_spread(values: np.ndarray) -> str:
    return f"{values.mean():.2f}" + (f" ±{values.std(ddof=1):.2f}" if len(values) > 1 else "")


def _measure(name: str, side: str, depth: int, rounds: int, seeds: int) -> np.ndarray:
    """Per seed: ms a round, test error and peak MB, from a process that does nothing else."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(os.getpid).result())
        fits, peak = pool.submit(_fit_seeds, name, side, depth, rounds, seeds), 0
        while not wait([fits], _SAMPLE_SECONDS).done:
            peak = max(peak, process.memory_info().rss)
        return np.array([(*fit, peak / 1e6) for fit in fits.result()])


def _fit_seeds(
    name: str, side: str, depth: int, rounds: int, seeds: int
) -> list[tuple[float, float]]:
    def make(rounds: int, seed: int) -> Any:
        if side == "ours":
            return SAMME(rounds, max_depth=depth, random_state=seed)
        tree = DecisionTreeClassifier(max_depth=depth)
        return AdaBoostClassifier(tree, n_estimators=rounds, random_state=seed)

    data, measured = load(name), []
    train, test = data.split(seed=0, fold=None)
    X_train, X_test = (data.X[rows].reshape(len(rows), -1).astype("f4") for rows in (train, test))
    make(1, 0).fit(np.eye(4, dtype="f4"), [0, 0, 1, 1])  # loads the compiled code
    for seed in range(seeds):
        started = time.perf_counter()
        model = make(rounds, seed).fit(X_train, data.y[train])
        per_round = 1000 * (time.perf_counter() - started) / len(model.estimators_)
        measured.append((per_round, 100 * (1 - model.score(X_test, data.y[test]))))
        if time.perf_counter() - started > _LONG_FIT_SECONDS:
            break
    return measured
