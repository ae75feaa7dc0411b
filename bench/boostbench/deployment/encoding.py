"""A later file's cells to a model's features, with a count of the cells that gave none."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boostbench.data.formats.sheet import Sheet
from boostbench.data.tables.schema import check_type
from boostbench.deployment import notation
from boostbench.deployment.model import FittedModel
from boostbench.deployment.notation import Notation, Reads
from boostzoo.data.columns import Column, Kind, Table
from boostzoo.data.values import cells

_KINDS: tuple[Kind, ...] = "number", "date", "time", "category"
_OTHER_NOTATIONS = {"number": notation.of_numbers, "date": notation.of_dates}
_SETTLED_BY = {"number": "decimal", "date": "date_format"}
_DAY_NUMBER = r"^\s*\d{5}([.,]\d+)?\s*$"  # as a spreadsheet counts the days from 1927 on
_ENOUGH_TO_REFUSE = 5  # unreadable cells, where they are most of a column


@dataclass
class Unread:
    """The cells of one column that were read as gaps."""

    cause: str
    first_row: int
    example: str
    count: int = 0


class RowEncoder:
    """Takes the batches of one file in turn. `options` are the reading options given for it."""

    def __init__(self, model: FittedModel, options: dict[str, Any] | None = None) -> None:
        self.model, self.options = model, options or {}
        columns = [notation.as_told(column, self.options) for column in model.columns.features]
        self.notations = {
            kind: Notation("as in training", [column for column in columns if column.kind == kind])
            for kind in _KINDS
        }
        self.notes: list[str] = []
        self.unread: dict[str, Unread] = {}
        self.empty_rows: list[int] = []  # such as a row of units
        self._n_read: Counter[str] = Counter()
        self._is_first = True

    def encode(self, sheet: Sheet) -> Any:
        """`sheet` has the model's columns, under the model's names."""
        sheet = replace(sheet, columns={n: cells.to_cells(c) for n, c in sheet.columns.items()})
        features = {}
        for kind in _KINDS:
            reads = self._read(kind, sheet)
            for column in self.notations[kind].columns:
                features[column.name] = self._checked(column, sheet, *reads[column.name])
        self._is_first = False
        columns = self.model.columns
        values = np.column_stack([features[name] for name in columns.names])
        self.empty_rows += sheet.rows[np.isnan(values).all(axis=1)].tolist()
        return Table(values, columns)

    def _read(self, kind: Kind, sheet: Sheet) -> Reads:
        """As in training, unless the file shows that it is written otherwise."""
        current = self.notations[kind]
        reads = current.read(sheet)
        if kind not in _SETTLED_BY or _SETTLED_BY[kind] in self.options:
            return reads
        others = _OTHER_NOTATIONS[kind](current.columns)
        is_trusted = kind == "date" or not self._is_first or self._keeps_its_marks(sheet)
        if is_trusted and not any(other.could_read_more(sheet, reads) for other in others):
            return reads

        (chosen, reads), *rivals = notation.plausible([current, *others], sheet)
        if chosen is current and is_trusted:
            return reads
        remedy = f"Give --{_SETTLED_BY[kind].replace('_', '-')}."
        for rival, rival_reads in rivals:
            if differing := notation.differences(reads, rival_reads):
                name, positions = next(iter(differing.items()))
                doubt = f"could be written {chosen.title} or {rival.title}"
                raise ValueError(f"{_place(sheet, name, positions[0])} {doubt}. {remedy}")
        if chosen is current:
            return reads
        if not self._is_first:
            raise ValueError(
                f"Only after row {sheet.rows[0]} do the {kind}s show that they may be written "
                f"{chosen.title}. {remedy}"
            )
        self.notations[kind] = chosen
        self.notes.append(f"The {kind}s are read {chosen.title}, as the file shows.")
        return reads

    def _keeps_its_marks(self, sheet: Sheet) -> bool:
        """Another separator is the sign of another country's program, and so of its marks."""
        marks = {column.decimal for column in self.notations["number"].columns}
        has_usual_points = sheet.separator == "," and "," not in marks
        return has_usual_points or sheet.separator == self.model.card.layout.separator

    def _checked(
        self, column: Column, sheet: Sheet, values: np.ndarray, unread: np.ndarray
    ) -> np.ndarray:
        check_type(column, sheet)
        if (endless := np.isinf(values)).any():
            values = np.where(endless, np.nan, values)
            unread = np.union1d(unread, np.flatnonzero(endless))
        self._n_read[column.name] += int(np.isfinite(values).sum())
        if column.unit == "%":
            _check_percentages(column, sheet, values)
        if len(unread):
            if column.kind == "date":
                _check_for_day_numbers(column, sheet, unread)
            self._count(column, sheet, unread)
        return values

    def _count(self, column: Column, sheet: Sheet, unread: np.ndarray) -> None:
        is_category, name = column.kind == "category", column.name
        example = cells.spelled(sheet.columns[name][unread[0]].as_py())
        cause = "new category" if is_category else f"not a {column.kind}"
        gaps = self.unread.setdefault(name, Unread(cause, sheet.rows[unread[0]], example))
        gaps.count += len(unread)
        if not is_category and gaps.count >= max(_ENOUGH_TO_REFUSE, self._n_read[name] + 1):
            raise ValueError(
                f"{_place(sheet, name, unread[0])} is not a {column.kind} as the training file "
                "writes them, and nor is most of that column. Correct it, or give --missing, "
                "--date-format or --latest-year."
            )


def _check_percentages(column: Column, sheet: Sheet, values: np.ndarray) -> None:
    """12% was read as 0.12, so a bare 12 would be a hundred times too large."""
    given = sheet.columns[column.name]
    if cells.is_text(given) and cells.any_match(given, "%"):
        return
    if 2 * (large := np.abs(values) > 1).sum() > np.count_nonzero(np.abs(values) > 0):
        raise ValueError(
            f"{_place(sheet, column.name, int(large.argmax()))} has no %, as the training file "
            "had. Write 12% as 12% or as 0.12."
        )


def _check_for_day_numbers(column: Column, sheet: Sheet, unread: np.ndarray) -> None:
    """They count from 1900 or from 1904, and the file does not say which."""
    texts = sheet.columns[column.name].take(unread).cast(pa.string())
    if (found := cells.flags(pc.match_substring_regex(texts, _DAY_NUMBER))).any():
        raise ValueError(
            f"{_place(sheet, column.name, unread[found.argmax()])} looks like a spreadsheet's "
            "number for a day. Format the column as dates, and save the file again."
        )


def _place(sheet: Sheet, name: str, position: int) -> str:
    cell = sheet.columns[name][position].as_py()
    return f"In column {name!r}, row {sheet.rows[position]}, {cell!r}"
