"""SAMME beside scikit-learn's AdaBoost on real data, at equal depth and rounds."""

import numpy as np
from scipy.stats import gmean

from boostbench.console import console, print_table
from boostbench.data import catalogue
from boostbench.data.loading import load
from boostbench.errors import UserError
from boostbench.executors.environment import hardware
from boostbench.speed.measure import Case, Timing, Trial, measure

DEPTHS = {"dna": 8, "satimage": 8, "pendigits": 8, "letter": 10, "madelon": 5, "mnist": 10}
_USUAL_DEPTH = 5
_LONG_FIT_SECONDS = 100  # a fit that takes longer is not repeated with further seeds


def cases(names: list[str]) -> list[Case]:
    try:
        names = catalogue.expand(names or list(DEPTHS))
    except ValueError as error:
        raise UserError(error) from None
    for name in names:
        load(name)
    return [Case(name, DEPTHS.get(name, _USUAL_DEPTH)) for name in names]


def benchmark(names: list[str], rounds: int | None, seeds: int) -> None:
    rows, ratios = [], []
    for case in cases(names):
        length = rounds or (20 if case.name == "mnist" else 200)
        console.print(f"Timing {case.name}: depth {case.depth}, {length} rounds...")
        sides = [_seeds(Trial(side, case, length), seeds) for side in ("samme", "sklearn")]
        ours, peer = (np.median([1000 * t.seconds / t.rounds for t in side]) for side in sides)
        ratios.append(peer / ours)
        errors = [_mean_and_spread([t.error_pct for t in side]) for side in sides]
        memory = [f"{max(t.peak_mb for t in side):.0f}" for side in sides]
        times = f"{ours:.2f}", f"{peer:.2f}", f"{ratios[-1]:.1f}x"
        rows.append([case.name, str(case.depth), *times, *errors, *memory])

    def both(what: str) -> list[str]:
        return [f"{what}\nSAMME", f"{what}\nsklearn"]

    header = ["data", "depth", *both("ms/round"), "speed-up", *both("error %"), *both("peak MB")]
    title = f"Fit time with binning, median of up to {seeds} seeds, on {hardware('cpu')}"
    print_table(title, header, rows, left=1)
    console.print(f"Speed-up: {gmean(ratios):.1f}x by geometric mean, {min(ratios):.1f}x at least.")


def _seeds(trial: Trial, count: int) -> list[Timing]:
    timings = [measure(trial)]
    more = range(1, count) if timings[0].seconds < _LONG_FIT_SECONDS else ()
    return timings + [measure(trial._replace(seed=seed)) for seed in more]


def _mean_and_spread(values: list[float]) -> str:
    spread = f" ±{np.std(values, ddof=1):.2f}" if len(values) > 1 else ""
    return f"{np.mean(values):.2f}{spread}"
