"""Figures of what happens round by round, and as noise grows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from matplotlib.axes import Axes

from boostbench.report.blocks import Picture
from boostbench.report.canvas import GUIDE, Sheet, log_scale
from boostbench.report.palette import Looks
from boostbench.report.statistics.standings import CLEAN, by_cell, without_gaps
from boostbench.report.summary import MANY
from boostbench.report.wording import capital, labels, slug
from boostbench.results.study import Study

ERROR = "test error (%)"
BOUND: Looks = {"bound": GUIDE | {"linestyle": "--"}}


@dataclass(frozen=True)
class View:
    """The rows that one figure shows, by panel."""

    suffix: str  # of its file's name
    about: str  # for its caption
    panels: dict[str, pd.DataFrame]

    def sheet(self, x: str, y: str, looks: Looks, guides: Looks | None = None) -> Sheet:
        shown = {name for rows in self.panels.values() for name in rows["booster"].unique()}
        legend = {name: look for name, look in looks.items() if name in shown} | (guides or {})
        return Sheet(list(self.panels), x, y, legend)

    def on(self, sheet: Sheet) -> Iterator[tuple[Axes, pd.DataFrame]]:
        return zip(sheet.axes, self.panels.values(), strict=True)


class Curves:
    def __init__(self, study: Study, looks: Looks) -> None:
        self.study, self.looks = study, looks

    @cached_property
    def featured(self) -> list[str]:
        """The conditions that get figures of their own: of a sweep, its ends and its middle."""
        conditions = self.study.conditions
        if len(conditions) <= 3:
            return list(conditions)
        kind = Counter(noise.kind for noise in conditions.values()).most_common(1)[0][0]
        sweep = [name for name, noise in conditions.items() if noise.kind == kind or noise.clean]
        sweep.sort(key=lambda name: conditions[name].nominal_rate or 0)
        return list(dict.fromkeys([sweep[0], sweep[len(sweep) // 2], sweep[-1]]))

    def error_by_round(self) -> Iterator[Picture]:
        for view in self._views(self.study.curves, self.featured):
            sheet = view.sheet("round", ERROR, self.looks)
            for ax, rows in view.on(sheet):
                lines(ax, rows, "test_error_pct", self.looks)
            caption = f"Mean test error by round, {view.about}."
            yield sheet.picture(f"error-by-round{view.suffix}", caption)

    def error_by_time(self) -> Iterator[Picture]:
        for view in self._views(self.study.curves, self.featured[-1:]):
            sheet = view.sheet("fit time (s)", ERROR, self.looks)
            for ax, rows in view.on(sheet):
                times, errors = _means(rows, "fit_seconds"), _means(rows, "test_error_pct")
                for name, line in errors.items():
                    ax.plot(times[name], line, markevery=[-1], **self.looks[name])
                log_scale(ax, "x")
            caption = (
                f"Test error against fit time, {view.about}. Selection from a profile's grid is "
                "not counted. A peer fits all its rounds at once, so its line is upright."
            )
            yield sheet.picture(f"error-by-time{view.suffix}", caption)

    def corrupted_weight(self) -> Iterator[Picture]:
        curves = self._having("corrupted_weight_pct")  # peers do not show their weights
        for view in self._views(curves[curves["condition"] != CLEAN], self.featured):
            guide = {"share of the rows": GUIDE}
            sheet = view.sheet("round", "weight on them (%)", self.looks, guide)
            for ax, rows in view.on(sheet):
                lines(ax, rows, "corrupted_weight_pct", self.looks)
                ax.axhline(100 * rows["noise"].mean(), **GUIDE)
                ax.set_ylim(0, 100)
            caption = (
                f"The share of each booster's weight that is on rows with a changed label, "
                f"{view.about}. Above the dotted line, it attends to those more than to the rest."
            )
            yield sheet.picture(f"corrupted-weight{view.suffix}", caption)

    def gradient_norm(self) -> Iterator[Picture]:
        for view in self._views(self._having("gradient_bound"), self.featured[-1:]):
            sheet = view.sheet("round", "gradient norm", self.looks, BOUND)
            for ax, rows in view.on(sheet):
                beside_bound(ax, rows, "gradient_norm", "gradient_bound", self.looks)
                log_scale(ax, "y")
            caption = (
                f"sm-boost's gradient norm, {view.about}, beside the bound on its least value so "
                "far: √(2 / round), divided by the least edge so far."
            )
            yield sheet.picture(f"gradient-norm{view.suffix}", caption)

    def error_by_noise(self) -> Iterator[Picture]:
        """For each kind of noise that was run at a fixed rate, beside none or another."""
        fixed = {
            name: noise
            for name, noise in self.study.conditions.items()
            if noise.nominal_rate is not None and not (noise.between or noise.checked)
        }
        for kind in dict.fromkeys(noise.kind for noise in fixed.values() if not noise.clean):
            sweep = [name for name, noise in fixed.items() if noise.kind == kind or noise.clean]
            rows = self.study.finals[self.study.finals["condition"].isin(sweep)]
            whole = rows.groupby("dataset")["condition"].transform("nunique") == len(sweep)
            if len(sweep) < 2 or not whole.any():
                continue
            rows = rows[whole]
            if len(self.study.datasets) > MANY:
                rows = self._shared(rows).assign(dataset="Mean over data sets")
            view = View("", "", dict(list(rows.groupby("dataset", sort=False))))
            sheet = view.sheet("noise rate (%)", ERROR, self.looks)
            for ax, part in view.on(sheet):
                for name, line in part.pivot_table("test_error_pct", "noise", "booster").items():
                    ax.plot(100 * line.index, line, **self.looks[name])
            caption = f"Test error at the last round by the rate of {kind} noise."
            yield sheet.picture(f"error-by-noise-{kind}", caption)

    def _having(self, column: str) -> pd.DataFrame:
        curves = self.study.curves
        return curves.dropna(subset=column) if column in curves else curves.iloc[:0]

    def _views(self, curves: pd.DataFrame, featured: list[str]) -> list[View]:
        """A figure for each featured condition. With one data set or many, one for them all."""
        parts = dict(list(curves.groupby("condition", sort=False)))
        if 1 < len(self.study.datasets) <= MANY:
            return [
                View(
                    f"-{slug(name)}", labels(name), dict(list(rows.groupby("dataset", sort=False)))
                )
                for name, rows in parts.items()
                if name in featured
            ]
        panels = {capital(labels(name)): self._shared(rows) for name, rows in parts.items()}
        first, *others = self.study.datasets
        return (
            [View("", "over the data sets" if others else f"on {first}", panels)] if parts else []
        )

    def _shared(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A mean over data sets needs the same ones for every booster."""
        cells = without_gaps(by_cell(rows[rows.index.isin(self.study.finals.index)], "round"))
        shared = rows["dataset"].isin(cells.index.unique("dataset"))
        return rows[shared & rows["booster"].isin(cells.columns)]


def lines(ax: Axes, rows: pd.DataFrame, column: str, looks: Looks) -> None:
    """Each booster's mean of `column` by round."""
    for name, line in _means(rows, column).items():
        ax.plot(line.index, line, markevery=[-1], **looks[name])
    if rows["round"].max() > 10:
        log_scale(ax, "x")
    else:
        ax.locator_params("x", integer=True)


def beside_bound(ax: Axes, rows: pd.DataFrame, column: str, bound: str, looks: Looks) -> None:
    lines(ax, rows, column, looks)
    dashed = {name: {"color": look["color"], "linestyle": "--"} for name, look in looks.items()}
    lines(ax, rows, bound, dashed)


def _means(rows: pd.DataFrame, column: str) -> dict[str, pd.Series]:
    """By booster, then round. A data set with fewer rounds keeps its last value in the mean."""
    means = rows.groupby(["booster", "round", "dataset"])[column].mean().unstack("dataset")
    carried = means.groupby("booster").ffill().mean(axis=1)
    return {name: line.droplevel("booster") for name, line in carried.groupby("booster")}
