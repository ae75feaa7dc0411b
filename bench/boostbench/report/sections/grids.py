"""What each value of a grid's parameters scored on the validation rows."""

from collections import defaultdict

import pandas as pd

from boostbench.report.blocks import Block, Picture, Table, Value
from boostbench.report.canvas import Sheet, shades
from boostbench.report.summary import MANY
from boostbench.report.wording import labels
from boostbench.results.study import Study

_MOST_UPRIGHT = 30  # letters, of all a parameter's values; longer ones are slanted


def blocks(study: Study) -> list[Block]:
    tried = candidates(study)
    figures = [] if tried.empty else [_figure(tried)]
    return [*figures, *(_choices(study) if len(study.datasets) <= MANY else [])]


def candidates(study: Study) -> pd.DataFrame:
    """A row per fit, parameter and value: its least loss, less that of the fit's choice."""
    rows = []
    for cell, result in study.done:
        fitted = [tried for tried in result.selection if tried["loss"] is not None]
        chosen = min(fitted, key=lambda tried: tried["loss"], default=None)
        for parameter, values in cell.grid.items():
            for value in values if len(values) > 1 else ():
                losses = [tried["loss"] for tried in fitted if tried["params"][parameter] == value]
                if chosen and losses:
                    rows.append(
                        {
                            "booster": cell.name,
                            "condition": labels(cell.noise.name),
                            "parameter": parameter,
                            "value": str(value),
                            "excess": min(losses) - chosen["loss"],
                            "chosen": chosen["params"][parameter] == value,
                        }
                    )
    return pd.DataFrame(rows)


def _figure(tried: pd.DataFrame) -> Picture:
    panels = dict(list(tried.groupby(["booster", "parameter"], sort=False)))
    looks = shades(tried["condition"].unique().tolist())
    titles = [f"{booster}: {parameter}" for booster, parameter in panels]
    sheet = Sheet(titles, "value (times chosen)", "loss above the chosen", looks)
    for ax, rows in zip(sheet.axes, panels.values(), strict=True):
        chosen = rows.groupby("value", sort=False)["chosen"].sum()
        means = rows.pivot_table("excess", "value", "condition").reindex(chosen.index)
        for condition, line in means.items():
            ax.plot(range(len(line)), line, marker="o", **looks[condition])
        ticks = [f"{value} ({count})" for value, count in chosen.items()]
        ax.set_xticks(range(len(ticks)), ticks)
        ax.margins(x=0.12)
        if len("".join(ticks)) > _MOST_UPRIGHT:
            ax.set_xlabel("")
            ax.tick_params("x", labelsize=8, labelrotation=25)
    caption = (
        "Each grid by parameter: how much more validation loss a value has than the fit's choice, "
        "with the other parameters at their best. Means over data sets and seeds; in brackets, "
        "the fits that chose the value. Test rows play no part."
    )
    return sheet.picture("grid", caption)


def _choices(study: Study) -> list[Table]:
    chosen: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for cell, result in study.done:
        shown = list(cell.grid)
        if "fitted_depth" in result.params:
            shown = [*(name for name in shown if name != "max_depth"), "fitted_depth"]
        if values := [str(result.params[name]) for name in shown if name in result.params]:
            auto = "a" if result.params.get("max_depth") == "auto" else ""
            chosen[cell.dataset, cell.noise.name][cell.name].append("/".join(values) + auto)
    boosters = list(dict.fromkeys(name for fits in chosen.values() for name in fits))
    rows = [
        [Value(dataset, detail=labels(condition)), *(Value(" ".join(fits[b])) for b in boosters)]
        for (dataset, condition), fits in chosen.items()
    ]
    caption = "Each fit's choice from its grid, and its tree depth"
    note = "An “a” marks a depth that max_depth: auto set."
    return [Table(caption, ["data", *boosters], rows, note=note)] if rows else []
