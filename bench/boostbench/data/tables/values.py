"""What a column of text holds: numbers as people write them, dates, or categories."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

MISSING = (
    "",
    "?",
    "-",
    "--",
    "NA",
    "N/A",
    "n/a",
    "na",
    "#N/A",
    "NaN",
    "nan",
    "NULL",
    "null",
    "None",
)
_SURELY_NUMBERS = 0.9  # of a column's values; the rest are then mistakes, not categories

_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_DECORATION = "[\\s'\u2019$€£¥%]"
_SURELY_COMMA = (
    r"[-+]?(\d*,(\d{1,2}|\d{4,})|0,\d+|\d{4,},\d+|\d+(\.\d{3})+,\d+|\d+,\d+[eE][-+]?\d+)"
)
_SURELY_POINT = r"[-+]?\d+(,\d{3}){2,}(\.\d+)?|[-+]?\d+(,\d{3})*\.\d+"
_EITHER = r"[-+]?[1-9]\d{0,2},\d{3}"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?:[a-z]+,? )?(?:(?:\d{{4}}|\d\d?)[-/.]\d\d?[-/.](?:\d{{4}}|\d\d?)"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[- ]{_MONTH},?[- ]\d{{2,4}}"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})"
    r"(?:[ T,].*)?",
    re.IGNORECASE,
)


def tidied(text: str) -> str:
    """One spelling for what looks the same: of accents, of spaces, and of full-width letters."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_NARROW).split())


def is_text(column: pd.Series) -> bool:
    return column.dtype.kind in "OU" and not isinstance(column.dtype, pd.CategoricalDtype)


def written(column: pd.Series) -> pd.Series:
    """The distinct values that are text, each at the row where it first stands."""
    if not is_text(column):
        return pd.Series([], dtype=str)
    distinct = column.dropna().drop_duplicates()
    return distinct[[isinstance(value, str) for value in distinct]].astype(str)


def _bare(texts: pd.Series) -> pd.Series:
    bare = texts.str.replace(_DECORATION, "", regex=True)
    bare = bare.str.replace("\u2212", "-").str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    return bare.str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)


def _parse(texts: pd.Series, decimal: str) -> pd.Series:
    bare, group = _bare(texts), "," if decimal == "." else "."
    grouped = bare.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{decimal}]\d*)?")
    bare = bare.where(~grouped, bare.str.replace(group, ""))
    valid = bare.str.fullmatch(rf"[-+]?(\d+[{decimal}]?\d*|[{decimal}]\d+)([eE][-+]?\d+)?")
    return bare.where(valid).str.replace(",", ".").map(float, na_action="ignore").astype(float)


def _mostly_numbers(texts: pd.Series, decimal: str) -> bool:
    known = texts[~texts.str.strip().isin(MISSING)]
    return len(known) > 0 and _parse(known, decimal).notna().mean() > 0.5


def shows_decimal_comma(column: pd.Series) -> bool:
    texts = written(column)
    return _bare(texts).str.fullmatch(_SURELY_COMMA).any() and _mostly_numbers(texts, ",")


def decimal_mark(frame: pd.DataFrame) -> str:
    """One mark for the whole table. A value such as 1,234 cannot settle it."""
    if any(shows_decimal_comma(column) for _, column in frame.items()):
        return ","
    doubtful = None
    for name, column in frame.items():
        bare = _bare(texts := written(column))
        if bare.str.fullmatch(_SURELY_POINT).any() or (
            column.dtype.kind == "f" and (column % 1 > 0).any()
        ):
            return "."
        if (either := texts[bare.str.fullmatch(_EITHER)]).size and _mostly_numbers(texts, "."):
            doubtful = doubtful or (name, either.index[0], either.iloc[0])
    if doubtful:
        raise ValueError(
            "In column {!r}, row {}, the comma of {!r} could mark decimals or thousands. Give "
            "--decimal.".format(*doubtful)
        )
    return "."


def numbers(column: pd.Series, decimal: str) -> pd.Series:
    """NaN for whatever is not a number."""
    if not is_text(column):
        return pd.to_numeric(
            column.astype(object) if column.dtype.kind == "O" else column, errors="coerce"
        ).astype(float)
    texts = written(column)
    known: dict[Any, float] = dict(zip(texts, _parse(texts, decimal), strict=True))
    known |= {
        v: float(v) for v in column.dropna().unique() if isinstance(v, int | float | np.number)
    }
    return column.map(known).astype(float)


def all_numbers(column: pd.Series, decimal: str) -> pd.Series | None:
    """The column as numbers, or None if it is of another kind."""
    parsed = numbers(column, decimal)
    others = column[parsed.isna() & column.notna()]
    if others.empty:
        return parsed
    if len(others) <= (1 - _SURELY_NUMBERS) * column.count() and parsed.nunique() > 10:
        raise ValueError(
            f"Column {column.name!r} holds numbers, but row {others.index[0]} has "
            f"{others.iloc[0]!r}. Correct it, give that value as --missing, or give the "
            "column as --categories."
        )
    return None


def dates(column: pd.Series, date_format: str | None) -> pd.Series | None:
    """The column as times, or None if it is of another kind."""
    texts = column.dropna().drop_duplicates().astype(str)
    if date_format:
        times = pd.to_datetime(texts, format=date_format, utc=True, errors="coerce")
        if times.notna().all():
            return column.map(dict(zip(column[texts.index], times, strict=True)))
    if not (dated := texts.map(_DATE.fullmatch).notna()).mean() >= _SURELY_NUMBERS:
        return None
    leading = texts.str.extract(r"^(\d\d?)[-/.]\d", expand=False).astype(float)
    readings = []
    for unit in ("day", "month") if leading.notna().any() else ("month",):
        times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        rest = texts[times.isna() & dated]
        options = {"format": "mixed", "dayfirst": unit == "day", "utc": True, "errors": "coerce"}
        times = times.fillna(pd.to_datetime(rest, **options))
        # pandas swaps day and month where it must, so see that it did not.
        readings.append(times.where(leading.isna() | (getattr(times.dt, unit) == leading)))
    whole = [times for times in readings if times.notna().all()]
    if not whole:
        odd = texts[max(readings, key=pd.Series.count).isna()]
        problem = "is not a date like the others. Correct it, or give the column as --categories"
    elif (odd := texts[whole[0] != whole[-1]]).size:
        problem = "could have its day or its month first. Give --date-format, such as %d/%m/%Y"
    else:
        return column.map(dict(zip(column[texts.index], whole[0], strict=True)))
    raise ValueError(f"In column {column.name!r}, row {odd.index[0]}, {odd.iloc[0]!r} {problem}.")
