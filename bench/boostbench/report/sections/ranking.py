"""The standings as tables: the summary, and each condition's evidence."""

from boostbench.report import wording
from boostbench.report.blocks import GAP, Table, Value
from boostbench.report.comparison import Comparison
from boostbench.report.statistics.standings import Standings
from boostbench.report.wording import counted, labels, number
from boostbench.results.study import Study

LEVEL = "≈"
Columns = dict[str, dict[str, Value]]  # by heading, then by booster
_MEASURES = {  # a column of the standings: its heading, its format and its meaning
    "mean_rank": ("mean rank", ".2f", "Rank 1 is the best."),
    "wins": ("wins", "d", "A tie for first is a win for each."),
    "relative_loss": ("loss ÷ best", ".3f", "Loss ÷ best is a geometric mean."),
    "added_error_pct": ("error added by noise", "+.2f", "Added error is in percentage points."),
    "seconds": ("time, s", ",.2f", "Time is a fit's mean, with its tuning."),
}


def summary_table(comparison: Comparison) -> Table:
    """Over all conditions, with each one's own figure beside that."""
    ranked, metric = comparison.overall, comparison.metric
    shown = shown_measures(ranked)
    columns = _measures(ranked, shown)
    notes = [_marks(comparison.each)]
    notes += [_MEASURES[name][2] for name in shown]
    if len(comparison.study.datasets) == 1:
        columns = _by_condition(comparison, "mean", f".{metric.digits}f") | columns
        notes.insert(0, f"Under each condition is the {metric.title}.")
    elif len(comparison.conditions) > 1:
        ranks = _by_condition(comparison, "mean_rank", ".2f")
        columns |= {f"rank, {condition}": column for condition, column in ranks.items()}
    if metric.higher_is_better:
        notes.append(f"The loss is 1 - {metric.title}.")
    where = counted(len(ranked.datasets), "data set")
    caption = (
        f"Boosters by {wording.measure(metric)}, on {where} and under "
        f"{counted(len(comparison.conditions), 'condition')}"
    )
    return _table(comparison.study, ranked, columns, caption, notes, f"summary-{metric.name}")


def evidence_tables(comparison: Comparison) -> list[Table]:
    """For each condition and for all, every booster against the leader."""
    tables = []
    for ranked in comparison.each:
        metric, table = ranked.metric, ranked.table
        style, notes = f".{metric.digits}f", [_marks([ranked])]
        if len(ranked.scores) == 1:
            ends = comparison.intervals(ranked)
            columns = {metric.title: _column(ranked, "mean", style)}
            columns["95% interval"] = {
                name: Value(f"{low:{style}}–{high:{style}}")
                for name, low, high in ends.itertuples()
            }
            notes.append(interval_note(ranked))
        else:
            columns = _measures(ranked, shown_measures(ranked))
            columns["median loss ÷ best"] = {
                name: Value(f"{ratio:.3f}") for name, ratio in table["median_relative_loss"].items()
            }
            columns["leader's wins–losses"] = {
                name: Value("{}–{}".format(*ranked.record(name))) for name in table.index[1:]
            }
        if ranked.decided:
            columns["p"] = {name: Value(wording.p_value(p)) for name, p in table["p"][1:].items()}
            notes.append("p is against the leader, and corrected for its having been picked.")
        caption = f"Boosters by {wording.measure(metric)}, {labels(ranked.condition)}"
        tables.append(_table(comparison.study, ranked, columns, caption, notes))
    return tables


def interval_table(comparison: Comparison) -> Table:
    """Each booster's score with its interval, on every data set and under every condition."""
    metric, columns = comparison.metric, {}
    style, is_alone = f".{metric.digits}f", len(comparison.study.datasets) == 1
    for (dataset, condition), part in comparison.estimates.groupby(
        ["dataset", "condition"], sort=False
    ):
        heading = labels(condition) if is_alone else f"{dataset}, {labels(condition)}"
        columns[heading] = {
            row.booster: Value(
                f"{row.estimate:{style}}",
                best=place == 0,
                detail=f"({row.low:{style}}–{row.high:{style}})",
            )
            for place, row in enumerate(part.itertuples())
        }
    rows = [
        [Value(name), *(column.get(name, Value(GAP)) for column in columns.values())]
        for name in comparison.order
    ]
    caption = f"{wording.capital(metric.title)}, as estimated, with its 95% interval"
    return Table(caption, ["booster", *columns], rows, label=metric.name)


def shown_measures(ranked: Standings) -> list[str]:
    """Ranks and wins say nothing more than the order where there is one score each."""
    names = list(_MEASURES)[2 if len(ranked.scores) == 1 else 0 :]
    return [name for name in names if ranked.table[name].notna().any()]


def interval_note(ranked: Standings) -> str:
    if ranked.fits == 1:
        return "With one seed, an interval is that of the one fitted model, over test rows."
    return (
        "An interval is of one score alone, and decides nothing: the test compares two boosters "
        "on the same rows and seeds."
    )


def _measures(ranked: Standings, names: list[str]) -> Columns:
    columns = {}
    for name in names:
        heading, style, _ = _MEASURES[name]
        values = ranked.table[name].items()
        columns[heading] = {booster: Value(number(value, style)) for booster, value in values}
        if name == "mean_rank":
            columns[heading] = _column(ranked, name, style)
    return columns


def _by_condition(comparison: Comparison, column: str, style: str) -> Columns:
    return {
        labels(condition): _column(ranked, column, style)
        for condition, ranked in comparison.conditions.items()
    }


def _column(ranked: Standings, column: str, style: str) -> dict[str, Value]:
    """In bold for the leader, and with a sign for those that a test found level with it."""
    level, values = ranked.level if ranked.decided else [], {}
    for name, value in ranked.table[column].items():
        text = f"{LEVEL} {value:{style}}" if name in level else f"{value:{style}}"
        values[name] = Value(text, best=name == ranked.leader)
    return values


def _marks(every: list[Standings]) -> str:
    if not any(ranked.decided for ranked in every):
        return "The leader is in bold. With one seed, no gap is tested."
    said = f"The leader is in bold, and {LEVEL} marks those level with it."
    if not all(ranked.table["level"].is_monotonic_decreasing for ranked in every):
        said += " One whose gap varies much can be level though a better-placed one is behind."
    if untested := [labels(ranked.condition) for ranked in every if not ranked.decided]:
        said += f" Not tested, with one seed: {wording.listed(untested)}."
    return said


def _table(
    study: Study,
    ranked: Standings,
    columns: Columns,
    caption: str,
    notes: list[str],
    label: str = "",
) -> Table:
    devices = wording.devices(study)
    rows = [
        [
            Value(name, detail=devices[name]),
            *(column.get(name, Value(GAP)) for column in columns.values()),
        ]
        for name in [*ranked.table.index, *ranked.unranked]
    ]
    note = " ".join(notes)
    return Table(caption, ["booster", *columns], rows, note=note, label=label)
