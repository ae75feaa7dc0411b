"""CSV and its like, to cells of text. Rows are numbered as a spreadsheet numbers them."""

import csv
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from boostbench.data import limits
from boostbench.data.formats.header import TOP_ROWS, Header, find_header
from boostbench.data.formats.sheet import CELLS_AT_ONCE, Sheet
from boostbench.data.own import Reading
from boostzoo.data.values.cells import all_bytes, flags

_SEPARATORS = ",;\t| "
_TOP_CHARACTERS = 1 << 18  # titles are short, so this much of a wide file has its header
_BLOCK, _BLOCK_PER_COLUMN = 1 << 22, 1 << 10  # bytes; Arrow reads 32 blocks ahead


class _Survey(NamedTuple):
    n_lines: int
    has_quotes: bool
    pads_quotes: bool  # with a space after the separator


class _Body(NamedTuple):
    """Where a file's rows of data are."""

    path: Path
    encoding: str
    header: Header
    lines_above: int

    def sheet(self, columns: list[pa.Array], n_before: int) -> Sheet:
        rows = np.arange(len(columns[0])) + self.header.rows_above_data + n_before + 1
        return Sheet(dict(zip(self.header.names, columns, strict=True)), rows, self.header.view)


def read(path: Path, how: Reading, landmarks: Collection[str]) -> Iterator[Sheet]:
    csv.field_size_limit(2**31 - 1)
    try:
        top = _top_lines(path, how.encoding)
        marks = [mark for mark in _SEPARATORS if mark == "," or any(mark in line for line in top)]
        header = find_header({mark: list(_split(top, mark)) for mark in marks}, how, landmarks)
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
    for sheet in _batches(_Body(path, how.encoding, header, above.line_num), survey):
        if survey.has_quotes:
            _check_quotes(sheet, separator)
        yield sheet


def _batches(body: _Body, survey: _Survey) -> Iterator[Sheet]:
    """Arrow is several times as quick as `csv`, but takes neither ragged rows nor padding."""
    done = 0
    if not survey.pads_quotes:
        with suppress(pa.ArrowInvalid), _regular_rows(body, survey.has_quotes) as reader:
            for batch in reader:
                yield body.sheet(batch.columns, done)
                done += len(batch)
            return
    yield from _any_rows(body, done)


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


def _regular_rows(body: _Body, has_quotes: bool) -> pa.RecordBatchReader:
    header = body.header
    return arrow_csv.open_csv(
        body.path,
        arrow_csv.ReadOptions(
            column_names=header.names,
            skip_rows=body.lines_above,
            encoding="utf8" if body.encoding == "utf-8-sig" else body.encoding,
            block_size=max(_BLOCK, _BLOCK_PER_COLUMN * len(header.names)),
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


def _any_rows(body: _Body, done: int) -> Iterator[Sheet]:
    """Those after the first `done`."""
    separator, start, names = body.header
    width, first, short = len(names), start + done, []

    def evened(rows: Iterator[list[str]]) -> Iterator[list[str]]:
        for number, row in enumerate(rows, start=first + 1):
            if any(cell.strip() for cell in row[width:]):
                raise ValueError(f"Row {number} has more values than the header has names.")
            if len(row) < width and any(row):
                short.append(number)
            yield row[:width] + [""] * (width - len(row))

    with body.path.open(encoding=body.encoding, newline="") as file:
        rows = evened(islice(_split(file, separator), first, None))
        while batch := list(islice(rows, CELLS_AT_ONCE // width + 1)):
            columns = [pa.array(cells, pa.string()) for cells in zip(*batch, strict=True)]
            yield body.sheet(columns, done)
            done += len(batch)
    if short:
        note = f"Rows that end early, in gaps: {len(short):,}, from row {short[0]}."
        yield replace(body.sheet([pa.array([], pa.string())] * width, done), notes=(note,))


def _check_quotes(sheet: Sheet, separator: str) -> None:
    """A stray quote makes one cell of all up to the next quote, which is still valid CSV."""
    for position, (name, column) in enumerate(sheet.columns.items()):
        if b"\n" not in (content := all_bytes(column)) and b"\r" not in content:
            continue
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
