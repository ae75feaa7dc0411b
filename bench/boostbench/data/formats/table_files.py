"""A user's table file to a data frame with named columns, indexed by row number in the file."""

import csv
import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pandas as pd

from boostbench.data import limits
from boostbench.data.own import Reading
from boostbench.data.tables.values import MISSING, shows_decimal_comma
from boostbench.errors import some, unknown

_SEPARATORS = ",;\t| "
_TOP_ROWS = 100  # the header must be among these


def text(path: Path, how: Reading) -> pd.DataFrame:
    """The header is the row that names the target, and the separator is the one that shows it."""
    try:
        with path.open(encoding=how.encoding, newline="") as file:
            lines = list(islice(file, _TOP_ROWS))
            n_lines = len(lines) + sum(
                part.count("\n") for part in iter(lambda: file.read(1 << 22), "")
            )
    except UnicodeError:
        raise ValueError(
            f"It is not {how.encoding.removesuffix('-sig')} text. Save it as UTF-8, or give "
            "--encoding: cp1252 for Excel's CSV on Windows, utf-16 for its Unicode text."
        ) from None
    splits = {
        mark: list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in _SEPARATORS
    }
    separator, start, names = _find_header(splits, how)
    limits.check_table(n_lines - start, len(names))
    target = names.index(find_target(names, how))

    def read(decimal: str) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # `values` sorts out mixtures
            frame = pd.read_csv(
                path,
                sep=separator,
                encoding=how.encoding,
                skiprows=start,
                names=range(len(names) + 1),  # one spare, which shows a row that is too long
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values={
                    i: [""] if i >= len(names) or i == target else [*MISSING, *how.missing]
                    for i in range(len(names) + 1)
                },
                dtype={target: str},
                decimal=decimal,
            )
        if not isinstance(frame.index, pd.RangeIndex):
            raise ValueError(f"Row {start + 1} has more values than the header has names.")
        return frame.set_axis(frame.index + start + 1)

    frame = read(how.decimal or ".")
    if not how.decimal and any(shows_decimal_comma(frame[i]) for i in frame):
        frame = read(",")  # so that 1.234 is not taken for a fraction
    if (spare := frame.pop(len(names)).dropna()).size:
        raise ValueError(f"Row {spare.index[0]} has more values than the header has names.")
    return frame.set_axis(names, axis=1)


def excel(path: Path, how: Reading) -> pd.DataFrame:
    with pd.ExcelFile(path, engine="calamine") as book:
        if how.sheet and how.sheet not in book.sheet_names:
            raise ValueError(unknown("sheet", how.sheet, book.sheet_names))
        options: dict[str, Any] = {"header": None, "dtype": object, "na_filter": False}
        sheets = pd.read_excel(book, [how.sheet] if how.sheet else None, **options)
    tops = {
        name: rows.head(_TOP_ROWS).astype(str).to_numpy().tolist() for name, rows in sheets.items()
    }
    if (
        len(holders := [name for name, top in tops.items() if _header_row(top, how) is not None])
        > 1
    ):
        raise ValueError(f"The sheets {', '.join(holders)} could all be meant. Give --sheet.")
    sheet, start, names = _find_header(tops, how)
    frame = sheets[sheet].iloc[start:].set_axis(names, axis=1)
    return frame.set_axis(frame.index + 1)


def parquet(path: Path, how: Reading) -> pd.DataFrame:
    from pyarrow.parquet import read_metadata

    about = read_metadata(path)
    limits.check_table(about.num_rows, about.num_columns)
    frame = pd.read_parquet(path)
    return _numbered(frame.reset_index(drop=frame.index.names == [None]))


def attribute_relation(path: Path, how: Reading) -> pd.DataFrame:
    try:
        content = arff.loads(path.read_text(how.encoding))
    except arff.ArffException as error:
        raise ValueError(error) from None
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    nominal = [name for name, kind in content["attributes"] if isinstance(kind, list)]
    return _numbered(frame.astype(dict.fromkeys(nominal, "category")))


READERS = (
    dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".data"], text)
    | dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], excel)
    | {".parquet": parquet, ".pq": parquet, ".arff": attribute_relation}
)


def find_target(names: Sequence[str], how: Reading) -> str:
    """The column that `how.target` names. Letter case counts only where it has to."""
    if how.target is None:
        raise ValueError(f"Give --target, the column to predict. It has: {some(names, 40)}.")
    if not (found := [name for name in names if _same(name, how.target)]):
        raise ValueError(unknown("target column", how.target, names))
    return how.target if how.target in found else found[0]


def _same(cell: str, name: str) -> bool:
    return cell.strip().casefold() == name.strip().casefold()


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _width(rows: list[list[str]]) -> int:
    """How many cells most rows fill."""
    return int(np.median([_filled(row) for row in rows if any(row)] or [0]))


def _header_row(rows: list[list[str]], how: Reading) -> int | None:
    """The first row that is too full to be a title, and that names the target."""
    least = max(2, _width(rows) // 2 + 1)
    full = (number for number, row in enumerate(rows) if _filled(row) >= least)
    if not (how.header and how.target):
        return next(full, None)
    return next((n for n in full if any(_same(cell, how.target) for cell in rows[n])), None)


def _find_header(ways: dict[str, list[list[str]]], how: Reading) -> tuple[str, int, list[str]]:
    """Of some ways to see the top rows: the right one, the rows before its data, and its names."""
    for asked in how, how.model_copy(update={"target": None}):  # the second is for the message
        found = {
            way: n for way, rows in ways.items() if (n := _header_row(rows, asked)) is not None
        }
        if found:
            break
    else:
        raise ValueError("It has no row with two or more values, so it is not a table.")
    # Spaces are the last resort. With no header, commas may be decimal, so they come next to last.
    way = max(found, key=lambda w: (w != " ", how.header or w != ",", len(ways[w][found[w]])))
    cells = ways[way][found[way]]
    given = [cell.strip() if how.header else str(n) for n, cell in enumerate(cells, start=1)]
    names = [name or f"unnamed {n}" for n, name in enumerate(given, start=1)]
    find_target(names, how)
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"Row {found[way] + 1} names the column {twice[0]!r} more than once.")
    return way, found[way] + how.header, names


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis(frame.columns.astype(str), axis=1).set_axis(range(1, len(frame) + 1))
