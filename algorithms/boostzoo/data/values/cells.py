"""What all kinds of cell share: their spelling, and the words that mark a gap."""

import unicodedata
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Those that `pandas.read_csv` knows are among them, so that a frame and its file agree.
GAPS = (
    *("", "?", ".", "-", "--", "\u2013", "\u2014", "NULL", "Null", "null", "None", "\\N", "NaT"),
    *("NA", "N/A", "n/a", "n.a.", "na", "<NA>", "NaN", "nan", "-NaN", "-nan"),
    *("#N/A", "#N/A N/A", "#NA", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"),
)
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_UNSEEN = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\xad"))
_PLAIN_LETTERS = _FULL_WIDTH | _UNSEEN
_FIRST_TRY = 1000
_SAMPLE = 200
_NO_TEXT = pa.scalar(None, pa.string())


def tidied(text: str) -> str:
    """One spelling for what looks the same: of accents, of spaces, and of full-width letters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_PLAIN_LETTERS)
    return " ".join(text.split())


def spelled(value: Any, decimal: str = ".") -> str:
    """A value of any type as a text file would hold it."""
    if isinstance(value, str):
        return tidied(value)
    if isinstance(value, float | np.floating | Decimal):
        return str(value).removesuffix(".0").replace(".", decimal)
    return tidied(value.decode() if isinstance(value, bytes) else str(value))


def types_of(values: pd.Series) -> set[type]:
    return set(map(type, values.dropna().to_numpy(object)))


def to_cells(values: pd.Series | pa.Array | pa.ChunkedArray, decimal: str = ".") -> pa.Array:
    """Values of one type keep it. A mixture becomes text."""
    if isinstance(values, pd.Series):
        values = _from_series(values, decimal)
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_decimal(values.type):  # through text, which rounds to the nearest
        return values.cast(pa.string()).cast(pa.float64())
    is_written = values.type in (pa.large_string(), pa.string_view(), pa.binary(), pa.null())
    return values.cast(pa.string()) if is_written else values


def _from_series(values: pd.Series, decimal: str) -> pa.Array | pa.ChunkedArray:
    # Arrow would take a number among dates for a date, and cut the time off one among days.
    found = types_of(values) if values.dtype == object else set()
    if len(found) <= 1 or found <= {int, float} or found <= {datetime, pd.Timestamp}:
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values, from_pandas=True)
    return pa.array([None if pd.isna(value) else spelled(value, decimal) for value in values])


def is_text(cells: pa.Array) -> bool:
    return pa.types.is_string(cells.type)


def is_numeric(cells: pa.Array) -> bool:
    kinds = pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean
    return any(is_kind(cells.type) for is_kind in kinds)


def without_gaps(texts: pa.Array, gaps: tuple[str, ...]) -> pa.Array:
    """Trimmed, and null where a cell marks a gap."""
    content = all_bytes(texts)
    if not content.isascii() or any(space in content for space in b" \t\r\n"):
        texts = pc.utf8_trim_whitespace(texts)
    is_gap = pc.is_in(texts, options=_among(gaps))
    return pc.if_else(is_gap, _NO_TEXT, texts) if is_gap.true_count else texts


@cache
def _among(gaps: tuple[str, ...]) -> pc.SetLookupOptions:
    return pc.SetLookupOptions(pa.array(["", *gaps], pa.string()))


def all_bytes(texts: pa.Array) -> bytes:
    """What the cells hold, end to end, and perhaps more. A search of it is quick."""
    content = texts.buffers()[2]
    return b"" if content is None else content.to_pybytes()


def distinct(cells: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Each cell's position among the distinct values, or -1 for a null, and those values."""
    coded = cells.dictionary_encode()
    positions = coded.indices.fill_null(-1) if coded.null_count else coded.indices
    return positions.to_numpy(), coded.dictionary


def distinct_values(values: pd.Series | pa.Array) -> tuple[np.ndarray, list[Any]]:
    """As `distinct`, with Python's own values, which in a frame may be of any type."""
    if isinstance(values, pd.Series):
        positions, found = values.array.factorize()
        return positions, list(found)
    positions, found = distinct(to_cells(values))
    return positions, found.to_pylist()


def sample(texts: pa.Array) -> list[str]:
    """The different texts among cells that are evenly spaced."""
    filled = texts.drop_null() if texts.null_count else texts
    if len(filled) > _SAMPLE:
        filled = filled.take(np.linspace(0, len(filled) - 1, _SAMPLE).astype(int))
    return [tidied(text) for text in dict.fromkeys(filled.to_pylist())]


def spread(values: Any, positions: np.ndarray) -> np.ndarray:
    """Undo `distinct`, with a number in place of each value and NaN for a null."""
    return np.append(values, np.nan)[positions]


def tidied_cells(texts: pa.Array) -> pa.Array:
    """For cells that hold no null."""
    if any_match(texts, r"[^ -~]|  "):
        return pa.array(map(tidied, texts.to_pylist()), pa.string())
    return texts


def any_match(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())


def unread(texts: pa.Array, values: np.ndarray) -> np.ndarray:
    """The positions of cells that hold something, and yet gave no value."""
    return np.flatnonzero(np.isnan(values) & flags(texts.is_valid()))


def try_cast(texts: pa.Array, to: pa.DataType) -> pa.Array | None:
    """The quick way to read a column, if Arrow can read every cell."""
    try:
        if len(texts) > _FIRST_TRY:  # Arrow is slow to refuse many cells
            texts[:_FIRST_TRY].cast(to)
        return texts.cast(to)
    except pa.ArrowInvalid:
        return None


def floats(cells: pa.Array) -> np.ndarray:
    if not pa.types.is_float64(cells.type):
        cells = cells.cast(pa.float64(), safe=False)
    return cells.to_numpy(zero_copy_only=False)


def flags(cells: pa.Array) -> np.ndarray:
    return cells.fill_null(False).to_numpy(zero_copy_only=False)
