"""The tree boosters beside the gradient boosting libraries, on problems of many shapes."""

from boostbench.console import console
from boostbench.errors import UserError
from boostbench.speed import cases
from boostbench.speed.cases import Case
from boostbench.speed.contestants import Trial, installed_libraries
from boostbench.speed.measure import Timing, measure
from boostbench.speed.sheets import NAMES, Cell, Ratio, Sheet

_RACERS = ["adaboost-mh", "sm-boost"]
_ROUNDS = 50
_SECONDS = 1.0  # for a slow contestant's rounds
_FIT_ROUNDS = 200
_GROWING_ROUNDS = 20
_TREES_TO_PREDICT = 500
_ROWS_TO_PREDICT = (1, 100_000)
_TALL = 10_000  # rows


def rounds_beside_libraries(names: list[str], rounds: int | None) -> list[Sheet]:
    sheet, two_classes = Sheet("rounds", "Milliseconds a round, without binning"), []
    for case in cases.choose(names, cases.STUDY + cases.MIXED + cases.GENERATED):
        console.print(f"Timing rounds on {case.name}...")
        contestants = [*_RACERS, *_libraries()]
        timings = {
            who: measure(Trial(who, case, rounds or _ROUNDS, _SECONDS)) for who in contestants
        }
        sheet.rows.append(_race(case, {who: timing.round_ms for who, timing in timings.items()}))
        y = case.data().y
        if y.max() == 1 and len(y) >= _TALL:
            two_classes.append(sheet.rows[-1])
    sheet.add_mean("Geometric mean", sheet.rows.copy())
    sheet.add_mean(f"Of those with two classes and {_TALL:,} rows or more", two_classes)
    return [sheet]


def whole_fits(names: list[str], rounds: int | None) -> list[Sheet]:
    rounds = rounds or _FIT_ROUNDS
    times = Sheet("fits", f"Milliseconds for {rounds} rounds from a data frame")
    errors = Sheet("fit-errors", "Test error of those fits, in %")
    for case in cases.choose(names, cases.MIXED):
        console.print(f"Timing whole fits on {case.name}...")
        timings = {who: measure(Trial(who, case, rounds)) for who in [*_RACERS, *_libraries()]}
        times.rows.append(_race(case, {who: 1000 * t.seconds for who, t in timings.items()}))
        by_name = {NAMES[who]: f"{timing.error_pct:.1f}" for who, timing in timings.items()}
        errors.rows.append({"Data": case.name, **by_name})
    times.add_mean("Geometric mean", times.rows.copy())
    return [times, errors]


def prediction(names: list[str], rounds: int | None) -> list[Sheet]:
    """By default with two classes, for which LightGBM too grows one tree a round."""
    if "lightgbm" not in installed_libraries():
        raise UserError("Prediction is timed beside LightGBM, which is not installed.")
    rounds = rounds or _TREES_TO_PREDICT
    sheet = Sheet("prediction", f"Milliseconds to predict probabilities, after {rounds} rounds")
    generated = [case for case in cases.GENERATED if case.classes == 2 and _TALL <= case.rows < 1e6]
    for case in cases.choose(names, generated + cases.MIXED[:2]):
        console.print(f"Timing prediction on {case.name}...")
        ours, theirs = (
            measure(Trial(who, case, rounds, predicted_rows=_ROWS_TO_PREDICT))
            for who in ("adaboost-mh", "lightgbm")
        )
        times = zip(_ROWS_TO_PREDICT, ours.predict_ms, theirs.predict_ms, strict=True)
        for n_rows, our_ms, their_ms in times:
            sheet.rows.append(
                {
                    "Data": case.name,
                    "Depth": case.depth,
                    "Rows": n_rows,
                    NAMES["adaboost-mh"]: our_ms,
                    NAMES["lightgbm"]: their_ms,
                    "Speed-up": Ratio(their_ms / our_ms),
                }
            )
    return [sheet]


def scaling() -> list[Sheet]:
    sheet = Sheet("scaling", "Growth from 100,000 rows by 20 features in 5 classes, at depth 6")
    rounds = _GROWING_ROUNDS
    for who in "samme", *_RACERS:
        console.print(f"Timing {who} on more rows and more rounds...")
        base, taller, longer = (
            measure(Trial(who, Case("", 6, 100_000 * more_rows, 20, 5), rounds * more_rounds))
            for more_rows, more_rounds in [(1, 1), (10, 1), (1, 10)]
        )
        row: dict[str, Cell] = {"Booster": NAMES[who], "Rounds": rounds, "Seconds": base.seconds}
        row["Ten times the rows: time"] = Ratio(taller.seconds / base.seconds)
        row["Ten times the rounds: time"] = Ratio(longer.seconds / base.seconds)
        row["MB added at a million rows"] = taller.grown_mb
        sheet.rows.append(row)
    return [sheet]


def gpu() -> list[Sheet]:
    """The test errors of both devices are there to be compared, so the CPU does every round too."""
    (case,), sheet = cases.choose(["mnist"], []), Sheet("gpu", "1,000 rounds at depth 10 on MNIST")
    for who in "samme", *_RACERS, "noise-aware":
        console.print(f"Timing {who} on MNIST...")
        on_gpu, on_cpu = (measure(Trial(who, case, 1000, device=name)) for name in ("cuda", "cpu"))
        sheet.rows.append({"Booster": NAMES[who], **_cost("GPU", on_gpu), **_cost("CPU", on_cpu)})
    return [sheet]


def _cost(device: str, timing: Timing) -> dict[str, Cell]:
    return {f"{device} seconds": timing.seconds, f"{device} error %": timing.error_pct}


def _libraries() -> list[str]:
    if not installed_libraries():
        raise UserError("None of LightGBM, XGBoost and CatBoost is installed to be timed.")
    return installed_libraries()


def _race(case: Case, times: dict[str, float]) -> dict[str, Cell]:
    """With our speed-ups over the fastest library."""
    fastest = min(times[name] for name in _libraries())
    speed_ups = {f"{NAMES[who]}'s speed-up": Ratio(fastest / times[who]) for who in _RACERS}
    by_name = {NAMES[who]: time for who, time in times.items()}
    return {"Data": case.name, "Depth": case.depth, **by_name, **speed_ups}
