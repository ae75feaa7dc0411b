"""The standings as figures."""

from itertools import combinations

import pandas as pd
from matplotlib.axes import Axes

from boostbench.report import wording
from boostbench.report.blocks import Picture
from boostbench.report.canvas import GUIDE, Sheet, log_scale
from boostbench.report.comparison import Comparison
from boostbench.report.palette import Looks
from boostbench.report.sections.ranking import interval_note, shown_measures
from boostbench.report.statistics.standings import Standings

_PANELS = {  # by column of the standings: the title, and the axis
    "mean_rank": ("Mean rank", "1 is best"),
    "wins": ("Wins", "times first"),
    "relative_loss": ("Loss relative to the best", "loss ÷ best"),
    "added_error_pct": ("Error that noise adds", "percentage points"),
    "seconds": ("Time", "seconds a fit"),
}


def summary_figure(comparison: Comparison, looks: Looks) -> Picture:
    """The summary table's columns. On one data set, scores with intervals stand in for ranks."""
    ranked, metric = comparison.overall, comparison.metric
    order, measures = ranked.table.index.tolist(), shown_measures(ranked)
    scored = comparison.conditions if len(comparison.study.datasets) == 1 else {}
    if scored:
        measures = [name for name in measures if name in ("added_error_pct", "seconds")]
    titles = [wording.capital(wording.labels(condition)) for condition in scored]
    sheet = Sheet([*titles, *(_PANELS[name][0] for name in measures)], metric.title, names=order)
    for ax, own in zip(sheet.axes, scored.values(), strict=False):
        ends = comparison.intervals(own).reindex(order)
        ax.hlines(range(len(order)), ends["low"], ends["high"], "#999999", zorder=1)
        _dots(ax, own.table["mean"].reindex(order), looks, own.behind)
    for ax, name in zip(sheet.axes[len(scored) :], measures, strict=True):
        values = ranked.table[name]
        _dots(ax, values, looks, ranked.behind if name == "mean_rank" else [])
        ax.set_xlabel(_PANELS[name][1])
        if name in ("relative_loss", "seconds") and values.min() > 0:
            log_scale(ax, "x")
        elif name in ("mean_rank", "wins"):
            ax.locator_params("x", integer=True)
    caption = f"The boosters by {wording.measure(metric)}, best first."
    if any(each.behind for each in scored.values() or [ranked]):
        where = "" if scored else " under mean rank"
        caption += f" A hollow dot{where} is behind the leader by more than chance."
    if scored:
        caption += f" Lines are 95% intervals. {interval_note(ranked)}"
    return sheet.picture("summary", caption)


def head_to_head(ranked: Standings, looks: Looks) -> Picture:
    """Each pair of the first three boosters."""
    scores, metric = ranked.scores, ranked.metric
    pairs, losses = list(combinations(scores.columns[:3], 2)), metric.loss(scores).round(9)
    titles = [f"{a} wins {(losses[a] < losses[b]).sum()} of {len(scores)}" for a, b in pairs]
    sheet = Sheet(titles, "")
    for ax, (first, second) in zip(sheet.axes, pairs, strict=True):
        ax.scatter(scores[second], scores[first], 14, looks[first]["color"], alpha=0.7, lw=0)
        ends = scores[[first, second]].min(axis=None), scores[[first, second]].max(axis=None)
        ax.plot(ends, ends, **GUIDE)
        ax.set(xlabel=second, ylabel=first)
    condition = wording.labels(ranked.condition)
    caption = f"{wording.capital(metric.title)}, {condition}. A point is a data set."
    return sheet.picture(f"head-to-head-{wording.slug(str(ranked.condition))}", caption)


def _dots(ax: Axes, values: pd.Series, looks: Looks, hollow: list[str]) -> None:
    colours = [looks[name]["color"] for name in values.index]
    fills = ["white" if name in hollow else looks[name]["color"] for name in values.index]
    ax.scatter(values, range(len(values)), 45, fills, edgecolors=colours, linewidths=1.5)
    ax.margins(x=0.08)
