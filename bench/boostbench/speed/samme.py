"""SAMME beside scikit-learn's AdaBoost on real data, at equal depth."""

import numpy as np

from boostbench.console import console
from boostbench.speed import cases
from boostbench.speed.contestants import Trial
from boostbench.speed.measure import Timing, measure
from boostbench.speed.sheets import Ratio, Sheet

_ROUNDS = 100
_SECONDS = 25  # that scikit-learn gets; on MNIST that is a few rounds
_LONG_FIT = 3  # seconds; one that takes longer is not repeated with further seeds


def benchmark(names: list[str], rounds: int | None, seeds: int) -> list[Sheet]:
    sheet = Sheet("samme", "Milliseconds a round with binning, and test error in %")
    for case in cases.choose(names, cases.STUDY):
        console.print(f"Timing SAMME on {case.name}...")
        ours = _with_seeds(Trial("samme", case, rounds or _ROUNDS), seeds)
        theirs = _with_seeds(Trial("sklearn", case, rounds or _ROUNDS, _SECONDS), seeds)
        our_ms, their_ms = (
            np.median([1000 * timing.seconds / timing.rounds for timing in side])
            for side in (ours, theirs)
        )
        sheet.rows.append(
            {
                "Data": case.name,
                "Depth": case.depth,
                "SAMME": our_ms,
                "scikit-learn": their_ms,
                "Speed-up": Ratio(their_ms / our_ms),
                "SAMME's error": _error(ours, ours[0].rounds),
                "scikit-learn's": _error(theirs, ours[0].rounds),
                "SAMME's MB": ours[0].peak_mb,
                "scikit-learn's MB": theirs[0].peak_mb,
            }
        )
    sheet.add_mean("Geometric mean", sheet.rows.copy())
    return [sheet]


def _with_seeds(trial: Trial, count: int) -> list[Timing]:
    timings = [measure(trial)]
    more = range(1, count) if timings[0].seconds < _LONG_FIT else ()
    return timings + [measure(trial._replace(seed=seed)) for seed in more]


def _error(timings: list[Timing], rounds: int) -> str:
    error = f"{np.mean([timing.error_pct for timing in timings]):.2f}"
    return error if timings[0].rounds == rounds else f"{error} at round {timings[0].rounds}"
