"""Numbers as people write them: with either decimal mark, thousands marks, and a unit."""

import re
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boostzoo.data.values.cells import (
    all_bytes,
    any_match,
    distinct,
    floats,
    spread,
    tidied,
    tidied_cells,
    try_cast,
)

OTHER_MARK = {".": ",", ",": "."}
_CODES = "AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF|INR|JPY|MXN|NOK|NZD|PLN|SEK|SGD|USD|ZAR"
CURRENCY = rf"[A-Z]{{0,2}}\$|[£¥\u20a0-\u20bf]|{_CODES}|Rs\.?|Fr\.|kr\.?"
_SIGN = "[-+(\u2212\u2013]?"
NUMBER = re.compile(
    rf"{_SIGN}(?P<currency>{CURRENCY})? ?{_SIGN} ?[.,]?\d(?:[\d.,'\u2019 ]*\d)?\.?(?:[eE][-+]?\d+)?"
    r"[-)]? ?(?P<unit>[^\d\s.,:)+-][^\d)]{0,11}[23]?)?\)?|(?i:true|false|[-+]?inf(?:inity)?)"
)
_SPACERS = " \xa0\u2009\u202f'\u2019"  # between thousands
_HEAD = 8  # cells that are tried first, since most columns show there what they are


def parse_numbers(texts: pa.Array, decimal: str | None, unit: str = "") -> np.ndarray:
    """NaN for what is no number. With no `decimal`, also for what the marks read differently."""
    if decimal is None:
        point, comma = parse_numbers(texts, ".", unit), parse_numbers(texts, ",", unit)
        either = np.fmax(point, comma)
        return np.where(either == np.fmin(point, comma), either, np.nan)
    if (numbers := plain_numbers(texts, decimal)) is not None:
        return numbers
    positions, written = distinct(texts)
    return spread(_decorated_numbers(written, decimal, unit), positions)


def plain_numbers(texts: pa.Array, decimal: str) -> np.ndarray | None:
    """The quick way, if every cell is a number with nothing but a sign and its decimal mark."""
    if decimal == ",":
        if b"." in (content := all_bytes(texts)):
            return None
        buffers = [*texts.buffers()[:2], pa.py_buffer(content.replace(b",", b"."))]
        texts = pa.Array.from_buffers(texts.type, len(texts), buffers, offset=texts.offset)
    numbers = try_cast(texts, pa.float64())
    return None if numbers is None else floats(numbers)


def _decorated_numbers(texts: pa.Array, decimal: str, unit: str) -> np.ndarray:
    replace, group = pc.replace_substring_regex, f"[{OTHER_MARK[decimal]}{_SPACERS}]"
    texts = tidied_cells(texts)
    if unit == "%":  # a bare 12 among them could be 12% or 1200%
        texts = pc.if_else(pc.match_substring_regex(texts, "%|^0$"), texts, "")
    bare = replace(texts, f" ?{re.escape(unit)} ?", "", max_replacements=1) if unit else texts
    bare = replace(bare, "^[-\u2212\u2013] ?", "-")
    bare = replace(bare, r"^\((.*)\)$|^(.*\d)-$", r"-\1\2")  # as accountants write a loss
    bare = replace(replace(bare, "(?i)^true$", "1"), "(?i)^false$", "0")

    middle = rf"({group}\d{{3}})*|({group}\d\d)+"  # India groups all but the last three by twos
    grouped = rf"^[-+]?[1-9]\d{{0,2}}({middle}){group}\d{{3}}([{decimal}]\d*)?$"
    bare = pc.if_else(pc.match_substring_regex(bare, grouped), replace(bare, group, ""), bare)
    valid = rf"(?i)^[-+]?((\d+[{decimal}]?\d*|[{decimal}]\d+)(e[-+]?\d+)?|inf|infinity)$"
    bare = pc.if_else(pc.match_substring_regex(bare, valid), bare, pa.scalar(None, pa.string()))
    numbers = floats(pc.replace_substring(bare, ",", "."))
    return numbers / 100 if unit == "%" else numbers


def unit_of(text: str) -> str | None:
    """The currency or unit that a number is written with, if any, or None for other text."""
    found = NUMBER.fullmatch(tidied(text))
    return (found["currency"] or found["unit"] or "") if found else None


def shown_mark(texts: pa.Array) -> str | None:
    """The decimal mark, if some cell can be read with just one. 1.250 can with either."""
    if not has_marks(texts):
        return None
    for text in texts[:_HEAD].to_pylist():
        for mark in ".,":
            if text and _shows(mark).search(text):
                return mark
    for mark in ".,":
        if any_match(texts, _shows(mark).pattern):
            return mark
    return None


def has_marks(texts: pa.Array) -> bool:
    content = all_bytes(texts)
    return b"." in content or b"," in content


@cache
def _shows(decimal: str) -> re.Pattern[str]:
    mark, other = f"[{decimal}]", f"[{OTHER_MARK[decimal]}]"
    signs = [
        rf"{mark}(\d\d?|\d{{4,}})($|[^\d.,])",  # not three digits after it
        rf"(^|[^\d.,])(0\d*|\d{{4,}}|){mark}\d+($|[^\d.,])",  # no leading group before it
        rf"{mark}\d+[eE][-+]?\d",
        rf"\d[{OTHER_MARK[decimal]}{_SPACERS}]\d{{3}}{mark}\d",  # after a thousands mark
        rf"\d{other}\d{{2,3}}{other}\d{{3}}",  # the other one comes twice
    ]
    return re.compile("|".join(signs))


@cache
def numbers_among(words: tuple[str, ...], decimal: str | None) -> np.ndarray:
    numbers = parse_numbers(pa.array(words, pa.string()), decimal)
    return numbers[~np.isnan(numbers)]
