"""Finding a table's header among the titles and notes at the top of its file."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from boostbench.data.formats.formulas import restored
from boostbench.data.own import Reading
from boostbench.errors import some, unknown
from boostzoo.data.values.cells import tidied

TOP_ROWS = 100  # the header must be among these
Rows = list[list[str]]


class Header(NamedTuple):
    view: str  # the separator, or the sheet
    rows_above_data: int
    names: list[str]


def find_column(wanted: str, names: Collection[str], role: str = "column") -> str:
    """Letter case and underscores count only where they have to."""
    if wanted in names:
        return wanted
    if not (found := [name for name in names if folded(name) == folded(wanted)]):
        raise ValueError(unknown(role, wanted, names))
    return found[0]


def find_target(names: Collection[str], how: Reading) -> str:
    if how.target is None:
        raise ValueError(f"Give --target, the column to predict. It has: {some(names, 40)}.")
    return find_column(how.target, names, "target column")


def header_row(rows: Rows, how: Reading, landmarks: Collection[str]) -> int | None:
    """The first row that is too full to be a title, and names one of `landmarks`, if given."""
    filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    usual = int(np.median([count for count in filled if count] or [0]))
    may_be_one_column = len(landmarks) == 1 and not how.target
    fewest = max(1 if may_be_one_column else 2, usual // 2 + 1)
    wanted = set(map(folded, landmarks)) if how.header else set()
    for number, row in enumerate(rows):
        if filled[number] >= fewest and (not wanted or wanted.intersection(map(folded, row))):
            return number
    return None


def find_header(views: dict[str, Rows], how: Reading, landmarks: Collection[str]) -> Header:
    """`views` are the top rows as each separator splits them, or those of each sheet."""
    # If none names a landmark, the likeliest header serves to say what there is instead.
    found = _headers(views, how, landmarks) or _headers(views, how, ())
    if not found:
        raise ValueError("It has no row with two or more values, so it is not a table.")

    def merit(view: str) -> tuple[bool, bool, int]:
        """Spaces are the last resort. With no header, commas may be decimal, so they are next."""
        return view != " ", how.header or view != ",", len(views[view][found[view]])

    view = max(found, key=merit)
    names = [
        (restored(tidied(cell)) or f"unnamed {number}") if how.header else str(number)
        for number, cell in enumerate(views[view][found[view]], start=1)
    ]
    if how.target:
        find_target(names, how)
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"Row {found[view] + 1} names the column {twice[0]!r} more than once.")
    return Header(view, found[view] + 1 if how.header else found[view], names)


def _headers(views: dict[str, Rows], how: Reading, landmarks: Collection[str]) -> dict[str, int]:
    rows = {view: header_row(top, how, landmarks) for view, top in views.items()}
    return {view: row for view, row in rows.items() if row is not None}


def folded(name: str) -> str:
    """The same for names that differ only in letter case, or in what parts their words."""
    return restored(tidied(name)).casefold().replace("_", " ")
