"""Every tree booster beside its fastest peer, on problems of many shapes."""

from importlib.util import find_spec

from scipy.stats import gmean

from boostbench.console import console, print_table
from boostbench.executors.environment import hardware
from boostbench.speed import samme
from boostbench.speed.measure import TREES_TO_PREDICT, Case, Timing, Trial, measure

SHAPES = [
    Case("200 x 20, 2 classes", 3, 200, 20, 2),
    Case("500 x 3,000, 3 classes", 4, 500, 3000, 3),
    Case("10,000 x 30, 100 classes", 8, 10_000, 30, 100),
    Case("20,000 x 1,000, 98% zeros", 8, 20_000, 1000, 5, zeros=0.98),
    Case("100,000 x 50, 10 classes", 8, 100_000, 50, 10),
    Case("1,000,000 x 10, 2 classes", 6, 1_000_000, 10, 2),
]
_OURS = ["adaboost-mh", "sm-boost", "noise-aware", "martiboost"]
_SECONDS = 2.0  # that a slow contestant gets; it does at least three rounds, or scikit-learn one


def benchmark(names: list[str], rounds: int | None) -> None:
    peers = [name for name in ("lightgbm", "xgboost") if find_spec(name)]
    timings: dict[str, dict[str, Timing]] = {}
    for case in samme.cases(names) + ([] if names else SHAPES):
        console.print(f"Timing {case.name}...")
        trials = [Trial("samme", case, rounds or 100, 2 * _SECONDS, predicts=True)]
        trials += [Trial("sklearn", case, rounds or 100, _SECONDS, predicts=True)]
        trials += [
            Trial(name, case, rounds or 50, _SECONDS, predicts=name in _OURS[:2])
            for name in _OURS + peers
        ]
        timings[case.name] = {trial.contestant: measure(trial) for trial in trials}

    where = hardware("cpu")
    fit = {
        name: {who: 1000 * t[who].seconds / t[who].rounds for who in ("samme", "sklearn")}
        for name, t in timings.items()
    }
    _table(f"Milliseconds a round with binning, on {where}", fit, ["samme"], ["sklearn"])
    each = {name: {who: t[who].round_ms for who in _OURS + peers} for name, t in timings.items()}
    _table("Milliseconds a round without binning", each, _OURS[:2], peers)
    predict = {
        name: {who: t[who].predict_ms for who in ("samme", *_OURS[:2], "sklearn")}
        for name, t in timings.items()
    }
    _table(
        f"Milliseconds to predict the test rows with {TREES_TO_PREDICT:,} trees",
        predict,
        ["samme"],
        ["sklearn"],
    )
    memory = {
        name: {who: timing.peak_mb for who, timing in t.items()} for name, t in timings.items()
    }
    _table("Peak MB of the whole process", memory, [], [])


def _table(
    title: str, values: dict[str, dict[str, float]], ours: list[str], peers: list[str]
) -> None:
    """With the speed-up of each of `ours` over the fastest of `peers`."""
    ratios = {
        who: [min(row[p] for p in peers) / row[who] for row in values.values()]
        for who in ours
        if peers
    }
    rows = [
        [
            name,
            *(f"{v:,.0f}" if v >= 100 else f"{v:.3g}" for v in row.values()),
            *(f"{r[n]:.1f}x" for r in ratios.values()),
        ]
        for n, (name, row) in enumerate(values.items())
    ]
    header = ["problem", *next(iter(values.values())), *(f"speed-up\n{who}" for who in ratios)]
    print_table(title, header, rows, left=1)
    for who, found in ratios.items():
        console.print(f"{who}: {gmean(found):.1f}x by geometric mean, {min(found):.1f}x at least.")


def scaling() -> None:
    """Ten times the rows, and ten times the rounds."""
    rows = []
    for who in "samme", "adaboost-mh", "sm-boost", "noise-aware":
        rounds = 5 if who == "noise-aware" else 20
        base, taller, longer = (
            measure(Trial(who, Case("", 6, 100_000 * more_rows, 20, 5), rounds * more_rounds))
            for more_rows, more_rounds in [(1, 1), (10, 1), (1, 10)]
        )
        growth = [
            f"{a / b:.1f}x"
            for t in (taller, longer)
            for a, b in [(t.seconds, base.seconds), (t.grown_mb, base.grown_mb or 1)]
        ]
        rows.append([who, str(rounds), f"{base.seconds:.2f}", f"{base.grown_mb:.0f}", *growth])
    header = ["booster", "rounds", "seconds", "added MB"]
    header += [f"10x {more}\n{what}" for more in ("rows", "rounds") for what in ("time", "memory")]
    print_table("Growth from 100,000 rows by 20 features in 5 classes, at depth 6", header, rows, 1)


def gpu() -> None:
    """The test errors of both devices are there to be compared, so the CPU does every round too."""
    (case,), rows = samme.cases(["mnist"]), []
    for who in "samme", "adaboost-mh", "sm-boost", "noise-aware":
        console.print(f"Timing {who} on MNIST...")
        both = [measure(Trial(who, case, 1000, device=device)) for device in ("cuda", "cpu")]
        rows.append(
            [who, *(f"{t.seconds:.1f}" for t in both), *(f"{t.error_pct:.2f}" for t in both)]
        )
    header = ["booster", "GPU s", "CPU s", "GPU error %", "CPU error %"]
    print_table(f"1,000 rounds at depth 10 on MNIST, on {hardware('cuda')}", header, rows, left=1)
