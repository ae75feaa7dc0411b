"""The report's figures. Each takes rows of a study's curves and returns a picture."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from boostbench.report.blocks import Picture
from boostbench.report.compare import Ranking
from boostbench.report.palette import Looks
from boostbench.report.style import finish, log_scale, panels
from boostbench.report.summary import ALL, MANY

ERROR = "test error (%)"
GUIDE: dict[str, Any] = {"color": "#777777", "linestyle": ":"}
BOUND: Looks = {"bound": GUIDE | {"linestyle": "--"}}


def error_by_round(curves: pd.DataFrame, condition: str, looks: Looks) -> Picture:
    figure, parts = _by_dataset(curves, "round", ERROR)
    for ax, rows in parts:
        lines(ax, rows, "test_error_pct", looks)
    caption = f"Mean test error by round, {condition}."
    return finish(figure, f"error-by-round-{slug(condition)}", caption, looks)


def corrupted_weight(curves: pd.DataFrame, condition: str, looks: Looks) -> Picture:
    curves = curves.dropna(subset="corrupted_weight_pct")  # peers do not show their weights
    looks = present(looks, curves)
    figure, parts = _by_dataset(curves, "round", "corrupted weight (%)")
    for ax, rows in parts:
        lines(ax, rows, "corrupted_weight_pct", looks)
        ax.axhline(100 * rows["noise"].mean(), **GUIDE)
        ax.set_ylim(0, 100)
    caption = (
        f"The share of each booster's weight that is on rows with a changed label, {condition}. "
        "Above the dotted line, a booster attends to wrong labels more than to right ones."
    )
    legend = looks | {"share of the rows": GUIDE}
    return finish(figure, f"corrupted-weight-{slug(condition)}", caption, legend)


def gradient_norm(curves: pd.DataFrame, condition: str, looks: Looks) -> Picture:
    curves = curves.dropna(subset="gradient_norm")
    looks = present(looks, curves)
    figure, parts = _by_dataset(curves, "round", "gradient norm")
    for ax, rows in parts:
        beside_bound(ax, rows, "gradient_norm", "gradient_bound", looks)
        log_scale(ax, "y")
    caption = (
        f"sm-boost's gradient norm, {condition}, beside the bound on its least value so far: "
        "the square root of 2/T, over the least edge so far."
    )
    return finish(figure, f"gradient-norm-{slug(condition)}", caption, looks | BOUND)


def error_by_time(curves: pd.DataFrame, condition: str, looks: Looks) -> Picture:
    figure, parts = _by_dataset(curves, "fit time (s)", ERROR)
    for ax, rows in parts:
        means = rows.groupby(["booster", "round"])[["fit_seconds", "test_error_pct"]].mean()
        for name, line in means.groupby("booster"):
            ax.plot(line["fit_seconds"], line["test_error_pct"], markevery=[-1], **looks[name])
        log_scale(ax, "x")
    caption = (
        f"Test error against fit time, {condition}. Selection from a profile's grid is not "
        "counted. A peer fits all its rounds at once, after tuning itself, so its line is upright."
    )
    return finish(figure, f"error-by-time-{slug(condition)}", caption, looks)


def error_by_noise(finals: pd.DataFrame, kind: str, looks: Looks) -> Picture:
    figure, parts = _by_dataset(finals, "labels changed (%)", ERROR)
    for ax, rows in parts:
        means = rows.groupby(["booster", "noise"])["test_error_pct"].mean()
        for name, line in means.groupby("booster"):
            ax.plot(100 * line.index.get_level_values("noise"), line, **looks[name])
        ax.set_ylim(0, 1.08 * means.max() or 1)
    caption = f"Test error at the last round by the rate of {kind} noise."
    return finish(figure, f"error-by-noise-{kind}", caption, looks)


def head_to_head(ranking: Ranking, condition: str, looks: Looks) -> Picture:
    scores = ranking.scores
    ours = "sm-boost" if "sm-boost" in scores else scores.columns[0]
    rivals = [name for name in looks if name != ours and name in scores]
    titles = [
        f"{ours} is better on {(scores[ours] < scores[r]).sum()} of {len(scores)}" for r in rivals
    ]
    figure, axes = panels(titles, "", f"{ours}, {ERROR}")
    for ax, rival in zip(axes, rivals, strict=True):
        ax.scatter(scores[rival], scores[ours], s=12, alpha=0.7, linewidths=0, **looks[rival])
        ax.axline((0, 0), slope=1, **GUIDE)
        limits = 0, 1.05 * scores.max().max() or 1
        ax.set(xlabel=f"{rival}, {ERROR}", xlim=limits, ylim=limits, aspect=1)
    caption = f"A point per data set, {condition}. Below the line, {ours} has the lower error."
    return finish(figure, f"head-to-head-{slug(condition)}", caption, {})


def critical_differences(rankings: dict[str, Ranking], looks: Looks) -> Picture:
    figure = Figure((7, len(rankings) * (1.3 + 0.27 * len(looks))), layout="constrained")
    for place, (condition, ranking) in enumerate(rankings.items(), start=1):
        ranks, reach = ranking.mean_ranks, ranking.critical_difference
        k, title = len(ranks), f"{condition}: critical difference {reach:.2f}"
        ax = figure.add_subplot(len(rankings), 1, place, title=title, ylabel="booster")
        # Each bar is a largest group of boosters within the critical difference of each other.
        ends = np.searchsorted(ranks, ranks + reach, side="right") - 1
        groups = [
            (i, end) for i, end in enumerate(ends) if end > i and (not i or end > ends[i - 1])
        ]
        for level, (first, last) in enumerate(groups):
            ax.plot(ranks.iloc[[first, last]], [-1 - level / 2] * 2, color="#444444", linewidth=3)
        top = -0.6 - len(groups) / 2
        for row, (name, rank) in enumerate(ranks.items()):
            ax.plot(
                [rank, rank], [row, top], markevery=[0], markersize=7, linewidth=1, **looks[name]
            )
        ax.set_yticks(range(k), [f"{name} ({rank:.2f})" for name, rank in ranks.items()])
        ax.set(xlabel="mean rank (1 is best)", xticks=range(1, k + 1))
        ax.set(xlim=(0.9, k + 0.1), ylim=(k - 0.5, top))
    caption = "Mean ranks. A bar joins boosters that Nemenyi's test cannot tell apart at 5%."
    return finish(figure, "critical-difference", caption, {})


def _by_dataset(
    rows: pd.DataFrame, x: str, y: str
) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    if (count := rows["dataset"].nunique()) > MANY:
        rows = rows.assign(dataset=f"{ALL} {count} data sets")
    groups = dict(list(rows.groupby("dataset", sort=False)))
    figure, axes = panels(list(groups), x, y)
    return figure, zip(axes, groups.values(), strict=True)


def lines(ax: Axes, rows: pd.DataFrame, column: str, looks: Looks) -> None:
    """Each booster's mean of `column` by round."""
    for name, line in rows.groupby(["booster", "round"])[column].mean().groupby("booster"):
        ax.plot(line.index.get_level_values("round"), line, markevery=[-1], **looks[name])
    if rows["round"].max() > 10:
        log_scale(ax, "x")
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))


def beside_bound(ax: Axes, rows: pd.DataFrame, column: str, bound: str, looks: Looks) -> None:
    lines(ax, rows, column, looks)
    dashed = {name: {"color": look["color"], "linestyle": "--"} for name, look in looks.items()}
    lines(ax, rows, bound, dashed)


def present(looks: Looks, rows: pd.DataFrame) -> Looks:
    return {name: look for name, look in looks.items() if name in set(rows["booster"])}


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text)
