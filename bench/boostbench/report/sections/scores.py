"""Every booster's score on every data set, at its last round, for each metric."""

import pandas as pd

from boostbench.report import wording
from boostbench.report.blocks import GAP, Table, Value
from boostbench.report.comparison import Comparison
from boostbench.report.statistics.standings import Standings, by_cell, without_gaps
from boostbench.report.summary import MANY
from boostbench.report.wording import LEVEL, labels, marked

_MOST_LISTED = 40  # data sets; past this, tables give their mean


def score_tables(comparison: Comparison, order: list[str], tested: bool) -> list[Table]:
    """A table for each condition, or one in all. `tested` marks who is level on each data set."""
    study, metric = comparison.study, comparison.metric
    if study.finals[metric.column].isna().all():
        return []
    if len(study.datasets) > _MOST_LISTED:
        return [means_table(comparison, order)]
    cells = by_cell(study.finals, metric.column)
    rows: dict[str, dict[str, list[Value]]] = {}
    any_tested = False
    for dataset, own in cells.groupby("dataset", sort=False):
        several = own.groupby("condition").size().max() > 1
        ranked = (
            comparison.on(dataset) if tested and several and len(study.datasets) <= MANY else {}
        )
        any_tested |= any(each.decided for each in ranked.values())
        for condition, part in own.groupby("condition", sort=False):
            values = _values(comparison, without_gaps(part), ranked.get(condition))
            rows.setdefault(condition, {})[dataset] = [values.get(b, Value(GAP)) for b in order]
    note, title = _note(cells, any_tested), wording.capital(metric.title)
    if len(study.datasets) == 1:
        (name,) = study.datasets
        lines = [[Value(labels(condition)), *row[name]] for condition, row in rows.items()]
        table = Table(f"{title} on {name}", ["", *order], lines, note=note, label=metric.name)
        return [table.transposed("booster")]
    return [
        Table(
            f"{title}, {labels(condition)}",
            ["data", *order],
            [[Value(dataset), *values] for dataset, values in part.items()],
            note=note,
            label=f"{metric.name}-{wording.slug(condition)}",
        )
        for condition, part in rows.items()
    ]


def means_table(comparison: Comparison, order: list[str]) -> Table:
    """By booster and condition, over the data sets that every booster has."""
    metric = comparison.metric
    means = pd.DataFrame(
        {labels(name): ranked.table["mean"] for name, ranked in comparison.conditions.items()}
    )
    rows = [
        [Value(name), *(Value(wording.number(mean, f".{metric.digits}f")) for mean in row)]
        for name, row in means.reindex(order).iterrows()
    ]
    caption = f"{wording.capital(metric.title)}, as a mean over data sets"
    note = "Hard data sets weigh most in a mean, so its order need not be that of the ranks."
    return Table(caption, ["booster", *means], rows, note=note, label=metric.name)


def _values(
    comparison: Comparison, cells: pd.DataFrame, ranked: Standings | None
) -> dict[str, Value]:
    metric, values = comparison.metric, {}
    means, deviations = cells.mean().dropna(), cells.std()
    losses = metric.loss(means).round(9)
    for name, mean in means.items():
        text = f"{mean:.{metric.digits}f}"
        detail = f"±{deviations[name]:.{metric.digits}f}" if len(cells) > 1 else ""
        best = len(means) > 1 and losses[name] == losses.min()
        values[name] = marked(text, name, ranked, detail) if ranked else Value(text, best, detail)
    return values


def _note(cells: pd.DataFrame, tested: bool) -> str:
    said = "At each fit's last round"
    if cells.groupby(["dataset", "condition"]).size().max() > 1:
        over = "seeds and folds" if cells.index.get_level_values("fold").any() else "seeds"
        said = f"Mean ± standard deviation over {over}, at each fit's last round"
    said += ". The best is in bold"
    said += f", and {LEVEL} marks those level with it on that data set." if tested else "."
    if cells.isna().any(axis=None):
        said += f" {GAP} is no result, or no probabilities to score."
    return said
