"""Means over seeds at a few rounds, with their intervals: the rows of summary.csv."""

import numpy as np
import pandas as pd

from boostbench.report.comparison import Comparison
from boostbench.report.statistics.spread import Spread, Variance, interval
from boostbench.report.statistics.standings import CELL
from boostbench.results.study import GROUP, Study

MANY = 12  # data sets; beyond this, curves show their mean
ALL = "mean of all"
FEW_ROUNDS = 5  # up to this many, tables show each


def summarise(study: Study, column: str) -> pd.DataFrame:
    """A row per data set, condition, booster and table round. `sd` is over seeds."""
    curves = _at_table_rounds(study).dropna(subset=column)
    curves = curves.assign(short=curves["rounds_fitted"] < curves["round"])
    keys = [*GROUP, "round"]
    seeds = curves.groupby([*keys, "seed"], sort=False)[[column, "short"]].mean()
    summary = seeds.groupby(keys, sort=False).agg(
        sd=(column, "std"), seeds=(column, "size"), short=("short", "any")
    )
    fits = curves.groupby(keys, sort=False)[column].agg(["mean", "sem"])
    summary = fits.join(summary).reset_index()
    return summary.assign(last=summary["round"] == summary.groupby(GROUP)["round"].transform("max"))


def with_intervals(comparison: Comparison) -> pd.DataFrame:
    """`summarise`, with the `low` and `high` ends of each mean's 95% interval.

    Only the last round's predictions are stored. So the rows' share of an earlier round's variance
    is the last one's, scaled as a binomial's would be.
    """
    study, metric = comparison.study, comparison.metric
    summary = summarise(study, metric.column)
    last = summary.join(_at_last_round(comparison), on=GROUP)
    most = metric.worst_loss
    one_row = (most or 1) / (last["row_freedom"] + 1)

    def binomial(mean: pd.Series) -> pd.Series:
        return mean.abs() * (1 - mean / (most or np.inf)) + one_row

    scale = binomial(last["mean"]) / binomial(last["mean_last"])
    variance = Variance(
        of_rows=((last["of_rows"] + one_row**2) * scale - one_row**2).clip(lower=0).to_numpy(),
        of_fits=last["sem"].fillna(0).to_numpy() ** 2,
        explained=(last["explained"] * scale).to_numpy(),
        row_freedom=last["row_freedom"].to_numpy(),
        fit_freedom=last["fit_freedom"].to_numpy(),
    )
    low, high = interval(summary["mean"].to_numpy(), variance, most)
    return summary.drop(columns="sem").assign(low=low, high=high)


def _at_last_round(comparison: Comparison) -> pd.DataFrame:
    """Each booster's mean and the fields of its `Variance`, by data set and condition."""
    finals = comparison.study.finals.dropna(subset=comparison.metric.column)
    keys, rows = finals[[*CELL, "booster"]].to_numpy(object), {}
    for group, places in finals.groupby(GROUP, sort=False).indices.items():
        spread = Spread.of(comparison.tested(tuple(key)) for key in keys[places])
        rows[group] = [spread.losses.mean(), *np.ravel(spread.variance(np.eye(1)))]
    index = pd.MultiIndex.from_tuples(rows, names=GROUP)
    return pd.DataFrame(rows.values(), index, ["mean_last", *Variance._fields])


def _at_table_rounds(study: Study) -> pd.DataFrame:
    """Each cell's last round, and the powers of ten before it."""
    curves = study.curves
    rounds, last = curves["round"], curves.groupby(GROUP)["round"].transform("max")
    return curves[(last <= FEW_ROUNDS) | (rounds == last) | rounds.isin(10 ** np.arange(1, 10))]
