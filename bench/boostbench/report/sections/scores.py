"""Every booster's score on every data set, at its last round, for each metric."""

import pandas as pd

from boostbench.report import wording
from boostbench.report.blocks import GAP, Table, Value
from boostbench.report.comparison import Comparison
from boostbench.report.statistics.standings import by_cell, without_gaps
from boostbench.report.summary import MANY
from boostbench.report.wording import labels
from boostbench.results.metrics import Metric

_MOST_LISTED = 40  # data sets; past this, tables give their mean
_BEHIND = "*"


def score_tables(comparison: Comparison, order: list[str], tested: bool) -> list[Table]:
    """A table for each condition, or one in all. `tested` marks who is behind on each data set."""
    study, metric = comparison.study, comparison.metric
    if study.finals[metric.column].isna().all():
        return []
    if len(study.datasets) > _MOST_LISTED:
        return [means_table(comparison, order)]
    cells = by_cell(study.finals, metric.column)
    rows: dict[str, dict[str, list[Value]]] = {}
    for dataset, own in cells.groupby("dataset", sort=False):
        ranked = comparison.on(dataset) if tested and len(study.datasets) <= MANY else {}
        for condition, part in own.groupby("condition", sort=False):
            behind = ranked[condition].behind if condition in ranked else []
            values = _values(without_gaps(part), metric, behind)
            rows.setdefault(condition, {})[dataset] = [values.get(b, Value(GAP)) for b in order]
    title, spread = wording.capital(metric.title), _spread(cells)
    if len(study.datasets) == 1:
        (name,) = study.datasets
        lines = {labels(condition): part[name] for condition, part in rows.items()}
        table = _table(f"{title} on {name}{spread}", lines, order, metric.name)
        return [table.transposed("booster")]
    return [
        _table(
            f"{title}, {labels(name)}{spread}", part, order, f"{metric.name}-{wording.slug(name)}"
        )
        for name, part in rows.items()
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


def _values(cells: pd.DataFrame, metric: Metric, behind: list[str]) -> dict[str, Value]:
    means, deviations = cells.mean().dropna(), cells.std()
    losses = metric.loss(means).round(9)
    best = set(losses.index[losses == losses.min()]) if len(means) > 1 else set()
    return {
        name: Value(
            f"{_BEHIND if name in behind else ''}{mean:.{metric.digits}f}",
            best=name in best,
            detail=f"±{deviations[name]:.{metric.digits}f}" if len(cells) > 1 else "",
        )
        for name, mean in means.items()
    }


def _spread(cells: pd.DataFrame) -> str:
    if cells.groupby(["dataset", "condition"]).size().max() == 1:
        return ""
    over = "seeds and folds" if cells.index.get_level_values("fold").any() else "seeds"
    return f": mean ± standard deviation over {over}"


def _table(caption: str, lines: dict[str, list[Value]], order: list[str], label: str) -> Table:
    texts = [value.text for values in lines.values() for value in values]
    note = "At each fit's last round. The best is in bold."
    if any(text.startswith(_BEHIND) for text in texts):
        note += f" {_BEHIND} is behind it by more than chance, on that data set alone."
    if GAP in texts:
        note += f" {GAP} is no result, or no probabilities to score."
    rows = [[Value(name), *values] for name, values in lines.items()]
    return Table(caption, ["data", *order], rows, note=note, label=label)
