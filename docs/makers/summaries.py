"""A study, cut down to what the manual's tables need."""

from functools import cache
from pathlib import Path

import pandas as pd

from boostbench.results.metrics import METRICS
from boostbench.results.study import GROUP, Study

FOLDER = Path(__file__).parents[1] / "results"
_CELL = [*GROUP, "seed", "fold"]
_SCORES = [metric.column for metric in METRICS.values()]
_OF_NOISE = ["wrong_share", "wrong_estimate", "wrong_low", "wrong_high", "disagreement"]
_COLUMNS = {  # by profile, what is kept besides the error
    "arena": [*_SCORES[1:], "doubt_precision", "doubt_auroc", *_OF_NOISE],
    "trees-small": ["corrupted_weight_pct"],
    "costs": ["test_cost"],
    "mnist": ["worst_tenth_error_pct"],
    "cifar100-frozen": ["worst_tenth_error_pct"],
    "cifar-n": ["doubt_precision", "doubt_auroc", "wrong_estimate"],
}
_EARLIER_ROUNDS = {"trees-small": [10, 100], "mnist": [1, 2, 3], "cifar100-frozen": [1, 2, 3]}


def write_summary(folder: Path) -> None:
    study = Study.open(folder)
    if study.missing or study.left_out:
        raise SystemExit(f"{folder} lacks cells: {', '.join([*study.missing, *study.left_out])}.")
    earlier = study.curves[study.curves["round"].isin(_EARLIER_ROUNDS.get(study.profile, []))]
    columns = [*_CELL, "round", "test_error_pct", "seconds", *_COLUMNS.get(study.profile, [])]
    rows = pd.concat([earlier, study.finals]).sort_index()[columns].round({"seconds": 2})
    FOLDER.mkdir(exist_ok=True)
    rows.to_csv(FOLDER / f"{study.profile}.csv", index=False, float_format="%.6g")


@cache
def summary(profile: str) -> pd.DataFrame:
    return pd.read_csv(FOLDER / f"{profile}.csv")


def finals(profile: str) -> pd.DataFrame:
    return summary(profile).drop_duplicates(_CELL, keep="last")


def shown(
    figures: pd.DataFrame, digits: int = 2, best_of: str = "", best: str = "min"
) -> pd.DataFrame:
    """As text, with the best of each "row" or "column" in bold."""
    rounded = figures.round(digits)
    texts = rounded.map(lambda value: "–" if pd.isna(value) else f"{value:.{digits}f}")
    if not best_of:
        return texts
    is_best = rounded.apply(lambda line: line == line.agg(best), axis=int(best_of == "row"))
    return texts.mask(is_best, "**" + texts + "**")
