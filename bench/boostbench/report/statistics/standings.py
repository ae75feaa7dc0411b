"""The boosters in order, from a frame with a row per cell, shaped like `Study.finals`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from boostbench.report.statistics.decision import ENOUGH_DATASETS, OverDatasets, OverFits, p_values
from boostbench.report.statistics.spread import ALPHA, Spread
from boostbench.results.metrics import Metric

CLEAN = "clean"  # the condition in which no noise is added
CELL = ["dataset", "condition", "seed", "fold"]
_LEAST_LOSS = 0.001  # of a perfect score's distance from the worst; ratios need a floor

# From one data set's losses, by cell and booster, to how they vary.
SpreadOf = Callable[[pd.DataFrame], Spread]


@dataclass(frozen=True)
class Standings:
    """Under one condition or all, on the cells that every ranked booster has.

    `table` has a row per booster, the leader first, and these columns:

    - `mean`: of the metric. Here and below, each data set counts once.
    - `mean_rank`, which gives the order. `relative_loss`, then `seconds`, break ties.
    - `wins`: the rows of `scores` in which it is best, alone or not.
    - `relative_loss`, `median_relative_loss`: its loss over the best one of each row of `scores`,
      by geometric mean and by median.
    - `added_error_pct`: the points of test error that noise adds, or NaN.
    - `seconds`: a cell's mean time.
    - `p`: its corrected p-value against the leader, or NaN unless `decided`.
    - `level`: true unless it is behind the leader by more than chance.
    """

    metric: Metric
    condition: str | None  # None for all together
    table: pd.DataFrame
    scores: pd.DataFrame  # means over seeds and folds, by (data set, condition) and booster
    fits: int  # of one booster, on the data set that has fewest
    unranked: list[str]  # boosters with too few of these cells, or with no such score

    @property
    def leader(self) -> str:
        return self.table.index[0]

    @property
    def level(self) -> list[str]:
        """The rivals that are not behind the leader."""
        return [name for name in self.table.index[1:] if self.table.at[name, "level"]]

    @property
    def behind(self) -> list[str]:
        return self.table.index[~self.table["level"]].tolist()

    @property
    def decided(self) -> bool:
        """Whether there was enough to test."""
        return bool(self.table["p"].notna().all())

    @property
    def datasets(self) -> list[str]:
        return self.scores.index.unique("dataset").tolist()

    def record(self, rival: str) -> tuple[int, int]:
        """The leader's wins and losses against `rival`, over the rows of `scores`."""
        losses = _losses(self.scores, self.metric)
        gaps = losses[rival] - losses[self.leader]
        return int((gaps > 0).sum()), int((gaps < 0).sum())


def by_condition(
    finals: pd.DataFrame, metric: Metric, spread_of: SpreadOf | None = None
) -> dict[str, Standings]:
    """For each condition in which some cell has the metric."""
    conditions = finals.dropna(subset=metric.column)["condition"].unique()
    return {name: standings(finals, metric, name, spread_of) for name in conditions}


def standings(
    finals: pd.DataFrame,
    metric: Metric,
    condition: str | None = None,
    spread_of: SpreadOf | None = None,
) -> Standings:
    """Under `condition`, or overall. With few data sets, deciding takes `spread_of`."""
    rows = finals if condition is None else finals[finals["condition"] == condition]
    cells = without_gaps(by_cell(rows, metric.column))
    scores = cells.groupby(["dataset", "condition"], sort=False).mean()
    losses = _losses(scores, metric)
    floor = _LEAST_LOSS * (100 if metric.column.endswith("_pct") else 1)
    ratios = losses.clip(lower=floor).div(losses.min(axis=1).clip(lower=floor), axis=0)
    table = pd.DataFrame(
        {
            "mean": mean_over_datasets(scores),
            "mean_rank": mean_over_datasets(losses.rank(axis=1)).round(9),
            "wins": losses.eq(losses.min(axis=1), axis=0).sum(),
            "relative_loss": np.exp(mean_over_datasets(np.log(ratios))).round(9),
            "median_relative_loss": ratios.median(),
            "added_error_pct": _added_error(finals, cells),
            "seconds": mean_over_datasets(by_cell(rows, "seconds").reindex_like(cells)),
        }
    ).loc[cells.columns]
    table = table.sort_values(["mean_rank", "relative_loss", "seconds"])
    order = table.index
    fits = cells.groupby(["dataset", "condition"]).size().min()
    p = _test(metric.loss(cells[order]), losses[order], spread_of if fits > 1 else None)
    table = table.assign(p=p, level=~np.less(p, ALPHA))
    unranked = [name for name in rows["booster"].unique() if name not in order]
    return Standings(metric, condition, table, scores[order], int(fits), unranked)


def by_cell(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """`column` by cell and booster, both in the order of `rows`."""
    cells = rows.pivot(index=CELL, columns="booster", values=column).astype(float)
    planned = pd.MultiIndex.from_frame(rows[CELL].drop_duplicates())
    return cells.reindex(index=planned, columns=rows["booster"].unique())


def without_gaps(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells that every booster has.

    A booster that lacks most cells is left out, rather than let it cost the others theirs.
    """
    counts = cells.count().sort_values(kind="stable")
    for name in counts.index:
        if 2 * len(cells.dropna()) >= counts.max():
            break
        cells = cells.drop(columns=name)
    return cells.dropna()


def _test(cells: pd.DataFrame, losses: pd.DataFrame, spread_of: SpreadOf | None) -> np.ndarray:
    by_dataset = [part.to_numpy() for _, part in losses.groupby("dataset")]
    if len(by_dataset) >= ENOUGH_DATASETS:
        return p_values(OverDatasets(by_dataset))
    if spread_of:
        spreads = [spread_of(part) for _, part in cells.groupby("dataset")]
        if all(len(spread.losses) > 1 for spread in spreads):
            return p_values(OverFits(spreads))
    return np.full(len(cells.columns), np.nan)


def _added_error(finals: pd.DataFrame, cells: pd.DataFrame) -> pd.Series:
    """Over the noisy ones of `cells` whose twin with no added noise every booster has."""
    errors = by_cell(finals, "test_error_pct")[cells.columns]
    noisy = cells.index[cells.index.get_level_values("condition") != CLEAN]
    twins = [(dataset, CLEAN, seed, fold) for dataset, _, seed, fold in noisy]
    added = errors.loc[noisy] - errors.reindex(twins).to_numpy()
    return mean_over_datasets(added.dropna())


def _losses(scores: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    return metric.loss(scores).round(9)  # so that equal losses tie, in whatever order summed


def mean_over_datasets(frame: pd.DataFrame) -> pd.Series:
    """Of a frame by cell: over seeds and folds, then conditions, then data sets."""
    return frame.groupby(["dataset", "condition"]).mean().groupby("dataset").mean().mean()
