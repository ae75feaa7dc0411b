"""The parts of a report, in a form that every output format can render."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Value(NamedTuple):
    text: str
    best: bool = False
    detail: str = ""  # smaller print, beside the text


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: Sequence[Sequence[Value]]
    left: int  # this many columns are text; the rest are numbers

    def texts(self) -> list[list[str]]:
        return [[f"{value.text} {value.detail}".strip() for value in row] for row in self.rows]


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    png: bytes
    pdf: bytes


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[str | Table | Picture]  # text is a paragraph
