"""A table's file, of any format, to its rows of data."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boostbench.data.formats import (
    arff_files,
    array_files,
    delimited,
    packed,
    parquet,
    spreadsheets,
)
from boostbench.data.formats.formulas import restored_cells
from boostbench.data.formats.sheet import Sheet
from boostbench.data.own import Reading
from boostzoo.data.values.cells import flags, is_text, tidied

READERS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".data"], delimited.read),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], spreadsheets.read),
    **dict.fromkeys([".parquet", ".pq"], parquet.read),
    ".arff": arff_files.read,
}
_TOTAL = re.compile(r"(?i)((grand )?total(s|e)?|sum(me)?|gesamt(summe)?|totaal) ?:?")


def read(path: Path, how: Reading) -> Sheet:
    """Without empty rows, repeats of the header, and a last row of totals."""
    landmarks = [how.target] if how.target else []
    return _without_totals(Sheet.joined(list(_data_rows(path, how, landmarks))))


def batches(path: Path, how: Reading, landmarks: Collection[str]) -> Iterator[Sheet]:
    """The rows of `read`, some at a time. The header is the row that names any of `landmarks`."""
    held: list[Sheet] = []  # a row of totals is known by the rows above it
    for sheet in _data_rows(path, how, landmarks):
        held.append(sheet)
        if len(held) > 2:
            yield held.pop(0)
    yield _without_totals(Sheet.joined(held))


def _data_rows(path: Path, how: Reading, landmarks: Collection[str]) -> Iterator[Sheet]:
    n_rows = 0
    with packed.unpacked(path) as file:
        if file.suffix.lower() not in READERS:
            known = ", ".join([*READERS, *array_files.READERS, *packed.SUFFIXES])
            raise ValueError(f"The kind of {file.name} is not known. These are: {known}.")
        for sheet in READERS[file.suffix.lower()](file, how, landmarks):
            columns = {name: restored_cells(cells) for name, cells in sheet.columns.items()}
            sheet = replace(sheet, columns=columns)
            sheet = sheet.without(_filler_rows(sheet))
            n_rows += len(sheet)
            if len(sheet) or sheet.notes:
                yield sheet
    if not n_rows:
        raise ValueError(f"{path.name} has no rows of data.")


def _without_totals(sheet: Sheet) -> Sheet:
    if len(sheet) > 1 and _ends_in_totals(sheet):
        note = f"Left out as totals: row {sheet.rows[-1]}."
        return replace(sheet.without(np.array([-1])), notes=(*sheet.notes, note))
    return sheet


def _filler_rows(sheet: Sheet) -> np.ndarray:
    """Those in which each cell is blank, or its column's name."""
    suspects = np.arange(len(sheet))
    for name, column in sheet.columns.items():
        if not len(suspects):
            break
        cells = column if len(suspects) == len(sheet) else column.take(suspects)
        is_filler = cells.is_null()
        if is_text(cells):
            texts = pc.utf8_trim(cells, " \t\xa0\ufeff\x1a")
            is_filler = pc.is_in(texts, pa.array([name, "", None]))
        suspects = suspects[flags(is_filler)]
    return suspects


def _ends_in_totals(sheet: Sheet) -> bool:
    """Whether the last row starts with a word for a total, which no other row has there."""
    for column in sheet.columns.values():
        if (last := column[-1].as_py()) in (None, ""):
            continue
        is_word = is_text(column) and _TOTAL.fullmatch(tidied(last))
        return bool(is_word) and pc.index(column, last).as_py() == len(sheet) - 1
    return False
