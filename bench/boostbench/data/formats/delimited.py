"""CSV and its like, to cells of text. Rows are numbered as a spreadsheet numbers them."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from boostbench.data import limits
from boostbench.data.formats.header import TOP_ROWS, Header, find_header
from boostbench.data.formats.sheet import Sheet
from boostbench.data.own import Reading
from boostzoo.data.values.cells import flags

_SEPARATORS = ",;\t| "
_TOP_CHARACTERS = 1 << 18  # titles are short, so this much of a wide file has its header
_BLOCK = 1 << 24
_CELLS_AT_ONCE = 1 << 20


class _Survey(NamedTuple):
    n_lines: int
    has_quotes: bool
    pads_quotes: bool  # with a space after the separator


def read(path: Path, how: Reading) -> Sheet:
    csv.field_size_limit(2**31 - 1)
    try:
        top = _top_lines(path, how.encoding)
        marks = [mark for mark in _SEPARATORS if any(mark in line for line in top)]
        header = find_header({mark: list(_split(top, mark)) for mark in marks}, how)
        survey = _survey(path, how.encoding, header.view)
    except UnicodeError:
        raise ValueError(
            f"It is not {how.encoding.removesuffix('-sig')} text. Save it as UTF-8, or give "
            "--encoding: cp1252 for Excel's CSV on Windows, utf-16 for its Unicode text."
        ) from None
    separator, start, names = header
    limits.check_table(survey.n_lines - start, len(names))

    above = _split(top, separator)
    list(islice(above, start))
    table = None
    notes: tuple[str, ...] = ()
    if not survey.pads_quotes:
        with suppress(pa.ArrowInvalid):  # rows of unequal length
            table = _regular_rows(path, how.encoding, header, above.line_num, survey.has_quotes)
    if table is None:
        table, notes = _any_rows(path, how.encoding, header)
    rows = np.arange(len(table)) + start + 1
    sheet = Sheet(dict(zip(names, table.columns, strict=True)), rows, separator, notes)
    if above.line_num + len(sheet) < survey.n_lines:
        _check_quotes(sheet, separator)
    return sheet


def _split(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _top_lines(path: Path, encoding: str) -> list[str]:
    with path.open(encoding=encoding, newline="") as file:
        return [*file.readlines(_TOP_CHARACTERS), *islice(file, 2)][:TOP_ROWS]


def _survey(path: Path, encoding: str, separator: str) -> _Survey:
    n_lines, has_quotes, pads_quotes, last = 0, False, False, "\n"
    with path.open(encoding=encoding) as file:
        while part := file.read(1 << 20):
            n_lines, last = n_lines + part.count("\n"), part[-1]
            has_quotes = has_quotes or '"' in part
            pads_quotes = pads_quotes or (has_quotes and f'{separator} "' in part)
    return _Survey(n_lines + (last != "\n"), has_quotes, pads_quotes)


def _regular_rows(
    path: Path, encoding: str, header: Header, lines_above: int, has_quotes: bool
) -> pa.Table:
    """Arrow is several times as quick as `csv`, but takes neither ragged rows nor padding."""
    return arrow_csv.read_csv(
        path,
        arrow_csv.ReadOptions(
            column_names=header.names,
            skip_rows=lines_above,
            encoding="utf8" if encoding == "utf-8-sig" else encoding,
            block_size=_BLOCK,
            use_threads=False,
        ),
        arrow_csv.ParseOptions(
            delimiter=header.view, newlines_in_values=has_quotes, ignore_empty_lines=False
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(header.names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,  # the survey did
        ),
    )


def _any_rows(path: Path, encoding: str, header: Header) -> tuple[pa.Table, tuple[str, ...]]:
    separator, start, names = header
    width, short, batches = len(names), [], []

    def evened(rows: Iterator[list[str]]) -> Iterator[list[str]]:
        for number, row in enumerate(rows, start=start + 1):
            if any(cell.strip() for cell in row[width:]):
                raise ValueError(f"Row {number} has more values than the header has names.")
            if len(row) < width and any(row):
                short.append(number)
            yield row[:width] + [""] * (width - len(row))

    with path.open(encoding=encoding, newline="") as file:
        rows = evened(islice(_split(file, separator), start, None))
        while batch := list(islice(rows, _CELLS_AT_ONCE // width + 1)):
            columns = [pa.array(cells, pa.string()) for cells in zip(*batch, strict=True)]
            batches.append(pa.record_batch(columns, names=names))
    table = pa.Table.from_batches(batches, pa.schema(dict.fromkeys(names, pa.string())))
    if not short:
        return table, ()
    return table, (f"Rows that end early, in gaps: {len(short):,}, from row {short[0]}.",)


def _check_quotes(sheet: Sheet, separator: str) -> None:
    """A stray quote makes one cell of all up to the next quote, which is still valid CSV."""
    for position, (name, column) in enumerate(sheet.columns.items()):
        broken = np.flatnonzero(flags(pc.match_substring_regex(column, "[\r\n].")))
        after = len(sheet.columns) - 1 - position
        cells = (text.splitlines() for text in column.take(broken).to_pylist())
        swallowed = (
            lines[0].count(separator) == after and "".join(lines[1:]).count(separator) >= position
            for lines in cells
        )
        if len(broken) and all(swallowed):
            raise ValueError(
                f"In column {name!r}, row {sheet.rows[broken[0]]}, a quote opens and takes in the "
                "rows below it. Remove the quote or, if that is all one value, its line breaks."
            )
