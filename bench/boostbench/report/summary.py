"""Means over seeds, with their uncertainty, and the tables that show them."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from boostbench.report.blocks import Table, Value
from boostbench.results.study import GROUP, Study

MANY = 12  # data sets; beyond this, tables and figures show their mean
ALL = "mean of all"
DIGITS = defaultdict(lambda: 2, test_cost=3)


def table_rounds(rounds: int) -> list[int]:
    if rounds <= 5:
        return list(range(1, rounds + 1))
    return sorted({10**power for power in range(1, len(str(rounds)))} | {rounds})


def summarise(study: Study, metric: str) -> pd.DataFrame:
    """A row per data set, condition, booster and table round. Folds count as one seed."""
    curves = study.curves
    wanted = np.zeros(len(curves), bool)
    for name, cell in study.boosters.items():
        wanted |= (curves["booster"] == name) & curves["round"].isin(table_rounds(cell.rounds))
    curves = curves[wanted].assign(short=lambda c: c["rounds_fitted"] < c["round"])
    seeds = curves.groupby([*GROUP, "round", "seed"], sort=False)[[metric, "short"]].mean()
    summary = seeds.groupby([*GROUP, "round"], sort=False).agg(
        mean=(metric, "mean"), sd=(metric, "std"), seeds=(metric, "size"), short=("short", "any")
    )
    summary = summary.reset_index()
    summary["last"] = summary["round"] == summary["booster"].map(lambda b: study.boosters[b].rounds)

    below = above = _margin(summary["sd"], summary["seeds"]).fillna(0)
    if metric == "test_error_pct":
        # Seeds share their test rows, so their spread alone would claim too much.
        tested = {c.dataset: len(study.mistakes(r)) for c, r in study.done}
        low, high = _wilson(summary["mean"] / 100, summary["dataset"].map(tested))
        below = np.hypot(below, summary["mean"] - 100 * low)
        above = np.hypot(above, 100 * high - summary["mean"]).clip(upper=100 - summary["mean"])
    summary = _with_published(study, summary, metric)
    return summary.assign(low=(summary["mean"] - below).clip(lower=0), high=summary["mean"] + above)


def pooled(summary: pd.DataFrame) -> pd.DataFrame:
    """The same columns for the mean over data sets, whose spread then gives the interval."""
    groups = summary.groupby(["condition", "booster", "round", "last"], sort=False)
    means = groups.agg(
        mean=("mean", "mean"), sd=("mean", "std"), count=("mean", "size"), short=("short", "any")
    ).reset_index()
    margin = _margin(means["sd"], means["count"])
    return means.assign(dataset=ALL, low=means["mean"] - margin, high=means["mean"] + margin)


def final_table(study: Study, summary: pd.DataFrame, metric: str) -> Table:
    """The terminal's table: each booster at its last round."""
    over, digits = "seeds", DIGITS[metric]
    if len(study.datasets) > MANY:
        summary, over = pooled(summary), f"{len(study.datasets)} data sets"
    rows = []
    for keys, group in summary[summary["last"]].groupby(["dataset", "condition"], sort=False):
        values = {
            row.booster: Value(
                f"{row.mean:.{digits}f}" + "†" * row.short,
                detail=f"±{row.sd:.{digits}f}" if pd.notna(row.sd) else "",
            )
            for row in group.itertuples()
        }
        rows.append([*map(Value, keys), *(values.get(name, Value("-")) for name in study.boosters)])
    header = [f"{heading(study, name)}\nT={cell.rounds}" for name, cell in study.boosters.items()]
    short = "; † stopped early" * bool(summary[summary["last"]]["short"].any())
    caption = f"mean ± standard deviation over {over}{short}"
    return Table(caption, ["data", "labels", *header], rows, left=2)


def round_table(study: Study, summary: pd.DataFrame, metric: str, caption: str) -> Table:
    """One condition's rows of `summary`, by data set and round, with intervals."""
    digits, rows = DIGITS[metric], []
    boosters = [name for name in study.boosters if name in set(summary["booster"])]
    order = {name: position for position, name in enumerate(summary["dataset"].unique())}
    groups = summary.groupby(["dataset", "round"])
    for (dataset, round_), group in sorted(groups, key=lambda g: (order[g[0][0]], g[0][1])):
        values, least = {}, round(group["mean"].min(), digits)
        for row in group.itertuples():
            detail = f"({row.low:.{digits}f}–{row.high:.{digits}f})" * (row.high > row.low)
            if pd.notna(published := getattr(row, "published_pct", None)):
                detail += f" [{published:g}]"
            best = round(row.mean, digits) == least and len(group) > 1
            values[row.booster] = Value(f"{row.mean:.{digits}f}" + "†" * row.short, best, detail)
        cells = [values.get(name, Value("")) for name in boosters]
        rows.append([Value(dataset), Value(str(round_)), *cells])
    return Table(caption, ["data", "T", *(heading(study, b) for b in boosters)], rows, left=1)


def heading(study: Study, booster: str) -> str:
    devices = study.finals.loc[study.finals["booster"] == booster, "device"].unique()
    return booster if list(devices) == ["cpu"] else f"{booster} ({', '.join(sorted(devices))})"


def _margin(sd: pd.Series, n: pd.Series) -> pd.Series:
    return stats.t.ppf(0.975, n - 1) * sd / np.sqrt(n)


def _wilson(p: pd.Series, n: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Wilson's 95% interval, here for shares that are means and so not whole counts."""
    z2 = stats.norm.ppf(0.975) ** 2
    reach = np.sqrt(z2 * (n * p * (1 - p) + z2 / 4))
    return (n * p + z2 / 2 - reach) / (n + z2), (n * p + z2 / 2 + reach) / (n + z2)


def _with_published(study: Study, summary: pd.DataFrame, metric: str) -> pd.DataFrame:
    published = pd.read_csv(Path(__file__).with_name("published.csv"), keep_default_na=False)
    standard = [name for name, facts in study.facts.items() if facts.standard]
    published = published[(published.pop("metric") == metric) & published["dataset"].isin(standard)]
    rates = {
        name: noise.rate
        for name, noise in study.conditions.items()
        if noise.kind == "symmetric" and not noise.between
    }
    # The studies had no costs. A booster under a name of its own is taken to differ from theirs.
    like = {}
    for name, cell in study.boosters.items():
        network = str(cell.params.get("estimator", ""))
        if name in (cell.booster, f"{cell.booster}-{network}") and cell.costs is None:
            like[name] = f"{cell.booster}/{network}"
    published["like"] = published.pop("booster") + "/" + published.pop("network")
    keyed = summary.assign(
        noise=summary["condition"].map(rates).astype(float),
        like=summary["booster"].map(lambda name: like.get(name, "")),
    )
    return keyed.merge(published, how="left").drop(columns=["noise", "like"])
