"""How a later file writes its numbers and dates, which need not be as the training file did."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from boostbench.data.formats.sheet import Sheet
from boostbench.data.tables.dates import order_of
from boostzoo.data.columns import Column

Reads = dict[str, tuple[np.ndarray, np.ndarray]]  # by column, what `Column.read` gave


class Notation(NamedTuple):
    """One way to read all the columns of a kind."""

    title: str
    columns: list[Column]

    def read(self, sheet: Sheet) -> Reads:
        return {column.name: column.read(sheet.columns[column.name]) for column in self.columns}

    def could_read_more(self, sheet: Sheet, reads: Reads) -> bool:
        """Whether it reads any cell that `reads` left unread. That is quick to tell."""
        for column in self.columns:
            if len(unread := reads[column.name][1]):
                still_unread = column.read(sheet.columns[column.name].take(unread))[1]
                if len(still_unread) < len(unread):
                    return True
        return False


def as_told(column: Column, options: dict[str, Any]) -> Column:
    """With the reading options that were given for the later file."""
    style = replace(column.dates, latest_year=options.get("latest_year", column.dates.latest_year))
    if stated := options.get("date_format"):
        style = replace(style, format=stated, day_first=order_of(stated))
    column = replace(column, gaps=(*column.gaps, *options.get("missing", ())), dates=style)
    return _with_mark(column, options["decimal"]) if "decimal" in options else column


def of_numbers(columns: list[Column]) -> list[Notation]:
    marks = {"with decimal points": ".", "with decimal commas": ","}
    return [
        Notation(title, [_with_mark(column, mark) for column in columns])
        for title, mark in marks.items()
    ]


def of_dates(columns: list[Column]) -> list[Notation]:
    orders = {"with the day first": True, "with the month first": False}
    return [
        Notation(title, [_with_order(column, day_first) for column in columns])
        for title, day_first in orders.items()
    ]


def best(notations: list[Notation], sheet: Sheet) -> list[tuple[Notation, Reads]]:
    """Those that leave the fewest cells unread, in the order given."""
    tried = [(notation, notation.read(sheet)) for notation in notations]
    counts = [sum(len(unread) for _, unread in reads.values()) for _, reads in tried]
    return [each for each, count in zip(tried, counts, strict=True) if count == min(counts)]


def first_difference(one: Reads, other: Reads) -> tuple[str, int] | None:
    """The column and the position of a cell that has two values."""
    for name, (values, _) in one.items():
        if len(differing := np.flatnonzero(np.abs(values - other[name][0]) > 0)):
            return name, int(differing[0])
    return None


def _with_mark(column: Column, mark: str) -> Column:
    return replace(column, decimal=mark)


def _with_order(column: Column, day_first: bool) -> Column:
    style = column.dates
    kept = style.format if order_of(style.format) in (None, day_first) else None
    return replace(column, dates=replace(style, format=kept, day_first=day_first))
