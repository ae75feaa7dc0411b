"""Weka's ARFF."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import pyarrow as pa

from boostbench.data import limits
from boostbench.data.formats.sheet import Sheet
from boostbench.data.own import Reading
from boostzoo.data.values.cells import unread
from boostzoo.data.values.times import DateStyle, parse_dates

# liac-arff refuses dates, and cuts the fraction off an "integer" that has one.
_RETYPED = re.compile(
    r"""(?im)^[ \t]*@attribute\s+('[^']*'|"[^"]*"|\S+)\s+(date|integer)\b[ \t]*(.*)$"""
)
_JAVA_DAY = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d"}
_JAVA_TIME = {"HH": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p", "Z": "%z"}
_JAVA_FIELDS = _JAVA_DAY | {"d": "%d"} | _JAVA_TIME


def read(path: Path, how: Reading, landmarks: Collection[str]) -> Iterator[Sheet]:
    date_formats = {}

    def retyped(found: re.Match[str]) -> str:
        name, kind, java_format = found.groups()
        if kind.lower() == "integer":
            return f"@attribute {name} numeric"
        date_formats[name.strip("'\"")] = _as_strptime(java_format)
        return f"@attribute {name} string"

    try:
        content = arff.loads(_RETYPED.sub(retyped, path.read_text(how.encoding)))
    except arff.ArffException as error:
        raise ValueError(error) from None
    rows, attributes = content["data"], content["attributes"]
    limits.check_table(len(rows), len(attributes))
    columns = {}
    for position, (name, kind) in enumerate(attributes):
        is_number = kind in ("NUMERIC", "REAL")
        cells = pa.array(
            [row[position] for row in rows], pa.float64() if is_number else pa.string()
        )
        if name in date_formats:
            cells = _dates(name, cells, DateStyle(date_formats[name], latest_year=how.latest_year))
        columns[name] = cells.dictionary_encode() if isinstance(kind, list) else cells
    yield Sheet(columns, np.arange(len(rows)) + 1)


def _as_strptime(java_format: str) -> str | None:
    bare = re.sub(r"""^(['"])(.*)\1$""", r"\2", java_format.strip()).replace("\\'", "'")
    fields = re.compile(r"'([^']*)'|([a-zA-Z])\2*")
    return fields.sub(lambda f: f[1] or _JAVA_FIELDS.get(f[0], f[0]), bare) or None


def _dates(name: str, texts: pa.Array, style: DateStyle) -> pa.Array:
    seconds = parse_dates(texts, style)
    if len(odd := unread(texts, seconds)):
        raise ValueError(
            f"In column {name!r}, row {odd[0] + 1}, {texts[odd[0]].as_py()!r} is not a date in the "
            "declared format, or has a year of two digits that needs --latest-year."
        )
    return pa.array(pd.to_datetime(np.round(seconds * 1e6), unit="us"))
