"""Tables of scores by round."""

from typing import Any

import pandas as pd

from boostbench.report.blocks import GAP, Table, Value
from boostbench.report.summary import FEW_ROUNDS
from boostbench.report.wording import labels

_STOPPED = "†"


def round_tables(
    summary: pd.DataFrame, what: str, order: list[str], digits: int = 2
) -> list[Table]:
    """By condition, with a row per data set and round. Short ensembles get tables of their own."""
    tables, is_short = [], summary.groupby("booster")["round"].transform("max") <= FEW_ROUNDS
    for (condition, _), part in summary.groupby(["condition", is_short], sort=False):
        boosters = [name for name in order if name in set(part["booster"])]
        values: dict[str, dict[int, dict[str, Value]]] = {}
        for row in part.itertuples():
            by_round = values.setdefault(row.dataset, {})
            by_round.setdefault(row.round, {})[row.booster] = _value(row, digits)
        rows = [
            [Value(dataset, detail=f"round {done:,}"), *(row.get(b, Value(GAP)) for b in boosters)]
            for dataset, by_round in values.items()
            for done, row in sorted(by_round.items())
        ]
        spread = "with its 95% interval" if "low" in part else "± its standard deviation"
        note = f"Each figure is a mean over a booster's own seeds, {spread}."
        if part["short"].any():
            note += f" {_STOPPED} marks a fit that stopped before that round."
        caption = f"{what} by round, {labels(condition)}"
        tables.append(Table(caption, ["data", *boosters], rows, note=note))
    return tables


def _value(row: Any, digits: int) -> Value:
    if hasattr(row, "low"):
        detail = f"({row.low:.{digits}f}–{row.high:.{digits}f})"
    else:
        detail = f"±{row.sd:.{digits}f}" if pd.notna(row.sd) else ""
    if pd.notna(published := getattr(row, "published_pct", None)):
        detail += f" [{published:g}]"
    return Value(f"{row.mean:.{digits}f}{_STOPPED if row.short else ''}", detail=detail.strip())
