"""How a later file writes its numbers and dates, which need not be as the training file did."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from boostbench.data.formats.sheet import Sheet
from boostbench.data.tables.dates import order_of
from boostzoo.data.columns import Column

Reads = dict[str, tuple[np.ndarray, np.ndarray]]  # by column, what `Column.read` gave
_CELLS_SETTLED_BY_ONE = 20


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


def plausible(notations: list[Notation], sheet: Sheet) -> list[tuple[Notation, Reads]]:
    """The first that leaves the fewest cells unread, and then those that this does not rule out.

    A few cells may be slips, so they do not decide how very many others are read.
    """
    tried = [(notation, notation.read(sheet)) for notation in notations]
    tried.sort(key=lambda each: _n_unread(each[1]))
    best = tried[0][1]

    def is_possible(reads: Reads) -> bool:
        at_stake = sum(map(len, differences(best, reads).values()))
        return _CELLS_SETTLED_BY_ONE * (_n_unread(reads) - _n_unread(best)) <= at_stake

    return [(notation, reads) for notation, reads in tried if is_possible(reads)]


def differences(one: Reads, other: Reads) -> dict[str, np.ndarray]:
    """By column, the positions of the cells that have two values."""
    found = {name: np.flatnonzero(np.abs(one[name][0] - other[name][0]) > 0) for name in one}
    return {name: positions for name, positions in found.items() if len(positions)}


def _n_unread(reads: Reads) -> int:
    return sum(len(unread) for _, unread in reads.values())


def _with_mark(column: Column, mark: str) -> Column:
    return replace(column, decimal=mark)


def _with_order(column: Column, day_first: bool) -> Column:
    style = column.dates
    kept = style.format if order_of(style.format) in (None, day_first) else None
    return replace(column, dates=replace(style, format=kept, day_first=day_first))
