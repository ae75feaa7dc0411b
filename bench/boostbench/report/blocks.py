"""The parts of a report, in a form that every output format can render."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

GAP = "–"  # in place of a figure that is unknown


class Value(NamedTuple):
    text: str
    best: bool = False
    detail: str = ""  # smaller print, beside the text


@dataclass(frozen=True)
class Table:
    """The first column names the rows."""

    caption: str
    header: list[str]
    rows: Sequence[Sequence[Value]]
    left: int = 1  # this many columns are text; the rest are numbers
    note: str = ""  # how to read it
    label: str = ""  # for LaTeX. Only tables that have one go to tables.tex.

    def texts(self) -> list[list[str]]:
        return [[f"{value.text} {value.detail}".strip() for value in row] for row in self.rows]

    @property
    def letters(self) -> int:
        """About how wide it is, if the headings wrap."""
        headings = [max(name.split(), key=len, default="") for name in self.header]
        return sum(
            max(map(len, column)) + 2 for column in zip(headings, *self.texts(), strict=True)
        )

    def transposed(self, corner: str) -> "Table":
        names, *columns = zip(*self.rows, strict=True)
        rows = [[Value(name), *row] for name, row in zip(self.header[1:], columns, strict=True)]
        return replace(self, header=[corner, *(name.text for name in names)], rows=rows)


class Tile(NamedTuple):
    """A piece of a figure, narrow enough for a phone."""

    title: str
    png: bytes


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    png: bytes
    pdf: bytes
    legend: list[Tile]
    panels: list[Tile]


class Verdict(NamedTuple):
    headline: str
    reasons: str


Block = str | Table | Picture  # text is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
