"""Dates, to seconds since 1970 in UTC, and times of day or lengths of time, to seconds."""

import calendar
import math
import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from boostzoo.data.values.cells import distinct, flags, floats, spread, tidied_cells, try_cast

_DAY = 86_400
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:end]: n for n, name in enumerate(_NAMES.split(), start=1) for end in (3, 4, None)}
_MONTH = f"(?:{'|'.join(_MONTHS)})\\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_NTH, _YEAR = r"(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4}|\d\d)"
_FORMS = [
    re.compile(_WEEKDAY + form, re.IGNORECASE)
    for form in (
        rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?|{_MONTH})[-/.](?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        rf"(?P<first>\d\d?)(?:[-/]|\. ?)(?P<second>\d\d?)(?:[-/]|\. ?){_YEAR}",
        rf"(?P<day>\d\d?){_NTH}[- /]?(?P<month>{_MONTH}),?[- /]?{_YEAR}",
        rf"(?P<month>{_MONTH})[- ](?P<day>\d\d?){_NTH},?[- ]{_YEAR}",
        rf"(?P<month>{_MONTH})[- ](?P<year>\d{{4}})",
    )
]
CLOCK = re.compile(
    r"(?i)^(?:(?P<days>\d+) days?,? )?(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))? ?(?:(?P<half>[ap])\.?m\.?)?$"
)
_MOMENT = re.compile(
    r"(?i)^(?P<day>.*?)(?:(?:T|,? |,? at )(?P<clock>\d\d?:[\d:.,]+(?: ?[ap]\.?m\.?)?) ?"
    r"(?P<zone>.*))?$"
)
_ZONE = re.compile(r"(?:Z|UTC|GMT)? ?(?:([-+])(\d\d?):?(\d\d)?)?", re.IGNORECASE)
DAY_OR_MONTH_FIRST = r"^([A-Za-z]+\.?,? )?\d\d?[-/.] ?\d"
# POSIX and spreadsheets agree on the century of any other year of two digits.
_DISPUTED_YEARS = range(30, 69)


@dataclass(frozen=True)
class DateStyle:
    """What it takes to read a date that could be read two ways. ISO dates need none of it."""

    format: str | None = None  # as for `strptime`
    day_first: bool | None = None
    latest_year: int | None = None  # that two digits can stand for

    def full_year(self, digits: int) -> int | None:
        if self.latest_year is None and digits in _DISPUTED_YEARS:
            return None
        latest = self.latest_year or 2000 + _DISPUTED_YEARS.start
        return latest - (latest - digits) % 100


def looks_like_date(text: str) -> bool:
    parts = _MOMENT.match(text)
    return parts is not None and any(form.fullmatch(parts["day"]) for form in _FORMS)


def typed_seconds(cells: pa.Array) -> np.ndarray:
    """Of any of Arrow's types for dates and times."""
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"))
    ticks = cells.view(pa.int32() if cells.type.bit_width == 32 else pa.int64())
    return floats(ticks) / _PER_SECOND[cells.type.unit]


def parse_clocks(texts: pa.Array) -> np.ndarray:
    """NaN for what is no time."""
    positions, written = distinct(texts)
    parts = pc.extract_regex(tidied_cells(written), CLOCK.pattern).flatten()
    days, hours, minutes, seconds = (
        floats(pc.utf8_lpad(pc.replace_substring(part, ",", "."), 1, "0")) for part in parts[:4]
    )
    half = pc.utf8_lower(parts[4])
    hours = np.where(flags(pc.equal(half, "a")), hours % 12, hours)
    hours = np.where(flags(pc.equal(half, "p")), hours % 12 + 12, hours)
    return spread(days * _DAY + hours * 3600 + minutes * 60 + seconds, positions)


def parse_dates(texts: pa.Array, style: DateStyle) -> np.ndarray:
    """NaN for what is no date, or one that `style` does not settle."""
    for zone in () if style.format else (None, "UTC"):
        if (iso := try_cast(texts, pa.timestamp("us", zone))) is not None:
            return typed_seconds(iso)
    positions, written = distinct(texts)
    written = tidied_cells(written)
    seconds = _in_usual_forms(written, style)
    if style.format:  # which may lack the time that a few cells have
        seconds = np.where(np.isnan(stated := in_format(written, style)), seconds, stated)
    return spread(seconds, positions)


def in_format(texts: pa.Array, style: DateStyle) -> np.ndarray:
    moments = pd.to_datetime(texts.to_pandas(), format=style.format, utc=True, errors="coerce")
    if "%y" in str(style.format):
        years = moments.dt.year
        wanted = years.map(lambda year: style.full_year(int(year) % 100), na_action="ignore")
        moments = moments.mask(wanted.isna())
        for shift in -100, 100:
            moved = moments + pd.DateOffset(years=shift)
            moments = moments.mask(wanted.astype(float) - years == shift, moved)
    return typed_seconds(pa.array(moments))


def _in_usual_forms(texts: pa.Array, style: DateStyle) -> np.ndarray:
    day, clock, zone = pc.extract_regex(texts, _MOMENT.pattern).flatten()
    positions, days = distinct(day)
    midnights = spread([_midnight(text, style) for text in days.to_pylist()], positions)
    positions, zones = distinct(zone)
    offsets = spread([_offset(text) for text in zones.to_pylist()], positions)
    return midnights + parse_clocks(pc.if_else(pc.equal(clock, ""), "0:00", clock)) - offsets


def _midnight(text: str, style: DateStyle) -> float:
    if not (found := next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)):
        return math.nan
    parts = found.groupdict()
    if "first" in parts:
        day, month = int(parts["first"]), int(parts["second"])
        if style.day_first is None and day != month and max(day, month) <= 12:
            return math.nan
        if style.day_first is False or (style.day_first is None and month > 12):
            day, month = month, day
    else:
        name = parts["month"].lower().rstrip(".")
        day, month = int(parts.get("day", 1)), _MONTHS.get(name) or int(name)
    year = int(parts["year"]) if len(parts["year"]) == 4 else style.full_year(int(parts["year"]))
    try:
        return calendar.timegm(date(year, month, day).timetuple()) if year else math.nan
    except ValueError:  # such as the 30th of February
        return math.nan


def _offset(zone: str) -> float:
    """Seconds ahead of UTC. A name such as CST stands for several zones, so it is not read."""
    if not (found := _ZONE.fullmatch(zone)):
        return math.nan
    sign, hours, minutes = found.groups(default="0")
    seconds = int(hours) * 3600 + int(minutes) * 60
    return -seconds if sign == "-" else seconds
