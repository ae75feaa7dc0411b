"""A filled-in sample, as a spreadsheet saves it, to a data set's checked rows."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from boostbench.data.checked.lines import (
    CHANCE,
    COLUMNS,
    ROW,
    ROW_HASH,
    TRUE_LABEL,
    Line,
    Stamp,
    combined_chances,
)
from boostbench.data.checked.originals import Originals
from boostbench.data.dataset import UNCHECKED, Dataset
from boostbench.data.formats import table_files
from boostbench.data.formats.formulas import restored
from boostbench.data.own import Reading
from boostbench.errors import some
from boostbench.spreadsheet import free_name
from boostzoo.data.values.categories import Categories
from boostzoo.data.values.cells import spelled, to_cells

_UNANSWERED = ("", "?")


@dataclass(frozen=True)
class CheckedFile:
    answered: list[Line]
    notes: list[str]

    @classmethod
    def read(cls, path: Path, data: Dataset, originals: Originals) -> "CheckedFile":
        every, unanswered = _cells(path, data), set(_UNANSWERED) - set(data.classes.tolist())
        filled = {n: cells for n, cells in every.items() if cells[TRUE_LABEL] not in unanswered}
        if not filled:
            raise ValueError(f"Its column {TRUE_LABEL!r} is empty. Fill it in, and save the file.")
        n_unstamped = sum(1 for cells in every.values() if cells[CHANCE] and not cells[ROW_HASH])
        matcher = _Matcher(data, originals, n_unstamped)
        answered: dict[int, tuple[int, Line]] = {}
        for number, cells in filled.items():
            try:
                line = matcher.line(cells)
            except ValueError as error:
                raise ValueError(f"Line {number}: {error}") from None
            first, earlier = answered.setdefault(line.position, (number, line))
            if earlier.true != line.true:
                raise ValueError(f"Lines {first} and {number} give one row two true labels.")
        lines = [line for _, (_, line) in sorted(answered.items())]
        notes = _notes(lines, data, originals)
        if not any(cells[ROW_HASH] for cells in filled.values()):
            notes.insert(0, f"The checked file has no {ROW_HASH}, so changed data goes unnoticed.")
        return cls(lines, notes)

    def added_to(self, data: Dataset) -> Dataset:
        rows = [line.position for line in self.answered]
        checked, chances = np.full(len(data.y), UNCHECKED), np.ones(len(data.y))
        checked[rows] = [line.true for line in self.answered]
        chances[rows] = combined_chances(self.answered)
        return replace(data, checked=checked, chances=chances, notes=(*data.notes, *self.notes))


def _cells(path: Path, data: Dataset) -> dict[int, dict[str, str]]:
    """Those that matter, by line and column. The id is under the key "id"."""
    try:
        sheet = table_files.read(path, Reading(target=TRUE_LABEL))
    except ValueError as error:
        if isinstance(error.__context__, UnicodeError):  # --encoding is the data's alone
            raise ValueError("It is not UTF-8 text. Save it as CSV UTF-8, or as .xlsx.") from None
        raise
    keys = {name: name for name in COLUMNS}
    if data.id_name:
        keys[free_name(data.id_name, COLUMNS).casefold()] = "id"
    columns = {
        key: ["" if value is None else spelled(value) for value in to_cells(cells).to_pylist()]
        for name, cells in sheet.columns.items()
        if (key := keys.get(restored(name).casefold()))
    }
    if not columns.keys() & {ROW, ROW_HASH, "id"}:
        raise ValueError(f"It needs a column {ROW!r}, or the data's id, to say which row is which.")
    return {
        int(number): defaultdict(str, zip(columns, values, strict=True))
        for number, *values in zip(sheet.rows, *columns.values(), strict=True)
    }


class _Matcher:
    """Finds the row and the class that a line means.

    The `n_unstamped` lines with a chance and no hash are taken for a first round of their own.
    """

    def __init__(self, data: Dataset, originals: Originals, n_unstamped: int) -> None:
        self.data, self.originals, self.n_unstamped = data, originals, n_unstamped
        self.classes = Categories(data.classes.tolist())
        self._moved: dict[tuple[str, str], int] = {}

    def line(self, cells: dict[str, str]) -> Line:
        if cells[ROW_HASH]:
            stamp = Stamp.parse(cells[ROW_HASH])
            position = self._stamped(stamp, cells[ROW])
        else:
            position = self._named(cells[ROW], cells["id"])
            hashes = self.originals.row_hashes[position], self.originals.hash
            stamp = Stamp(*hashes, round=1, drawn=max(self.n_unstamped, 1))
        return Line(position, self._class(cells[TRUE_LABEL]), _chance(cells[CHANCE]), stamp)

    def _stamped(self, stamp: Stamp, place: str) -> int:
        """The hash decides, so rows may have moved. Their numbers only tell copies apart."""
        if not (alike := self._by_hash.get(stamp.row)):
            raise ValueError(
                f"The data has changed since the sample was drawn: no row is as {ROW} {place} was "
                "then. Give the data as it was, or draw a new sample."
            )
        if in_place := [row for row in self._at(place) if row in alike]:
            return in_place[0]
        taken = set(self._moved.values())
        free = next((row for row in alike if row not in taken), alike[0])
        return self._moved.setdefault((stamp.row, place), free)

    def _named(self, place: str, id_: str) -> int:
        """A line that a person has added names its row by number, by id or by both."""
        ways = {}
        if place:
            ways[f"{ROW} {place}"] = self._at(place)
        if id_:
            ways[f"{self.data.id_name} {id_!r}"] = self._by_id.get(id_, [])
        if not ways:
            raise ValueError(f"It has a {TRUE_LABEL}, but names no row.")
        found, named = set.intersection(*map(set, ways.values())), " with ".join(ways)
        if not found:
            raise ValueError(f"The data has no {named}.")
        if len(found) > 1:
            raise ValueError(f"The data has {named} {len(found)} times. Give both row and id.")
        return found.pop()

    def _at(self, place: str) -> list[int]:
        return self._by_place.get(place.removesuffix(".0"), [])

    def _class(self, text: str) -> int:
        """A spreadsheet may have changed its letter case, or made a number of it."""
        spellings: list[str | float] = [text, text.removeprefix("'")]
        with suppress(ValueError):
            spellings.append(float(text.replace(",", ".")))
        for spelling in spellings:
            with suppress(ValueError):  # a number that several classes spell
                if (found := self.classes.find(spelling)) is not None:
                    return found
        raise ValueError(f"{text!r} is no class. These are: {some(self.data.classes.tolist())}.")

    @cached_property
    def _by_hash(self) -> dict[str, list[int]]:
        return _positions(self.originals.row_hashes)

    @cached_property
    def _by_place(self) -> dict[str, list[int]]:
        return _positions([str(self.data.place_of(row)) for row in range(len(self.data.y))])

    @cached_property
    def _by_id(self) -> dict[str, list[int]]:
        return _positions([] if self.data.ids is None else self.data.ids.to_pylist())


def _positions(texts: list[str]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, text in enumerate(texts):
        positions[text].append(position)
    return positions


def _chance(text: str) -> float | None:
    if not text:
        return None
    with suppress(ValueError):
        number = float(text.removesuffix("%").replace(",", "."))
        if 0 < (chance := number / 100 if text.endswith("%") else number) <= 1:
            return chance
    raise ValueError(
        f"Its {CHANCE} must be above 0 and at most 1, not {text!r}. If a spreadsheet has changed "
        "that column, import the sample with it as text."
    )


def _notes(lines: list[Line], data: Dataset, originals: Originals) -> list[str]:
    wrong = sum(line.true != data.given[line.position] for line in lines)
    notes = [f"Checked rows: {len(lines):,}, of which {wrong:,} had a wrong label."]
    stamps = [line.stamp for line in lines if line.round]
    if any(stamp.data != originals.hash for stamp in stamps):
        notes.append(
            "The data has changed since the sample was drawn, though not in the checked rows. "
            "Estimates take the rows that are new or changed to be like the rest."
        )
    for (number, drawn), count in sorted(Counter((s.round, s.drawn) for s in stamps).items()):
        if count < drawn:
            notes.append(
                f"Of the {drawn:,} rows drawn in round {number}, {count:,} are filled in. If the "
                "others were left for being hard to judge, estimates are biased."
            )
    if not any(line.round for line in lines) and len(lines) < len(data.y):
        notes.append(
            f"No checked row has a {CHANCE}. They help training, but estimates from rows picked "
            "by hand would be biased, so none is made. If you drew them at random, add that column."
        )
    return notes
