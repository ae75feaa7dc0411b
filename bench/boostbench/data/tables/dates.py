"""Fitting a column of dates: whether the day or the month comes first."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from boostzoo.data.values import cells, times
from boostzoo.data.values.times import DateStyle

_ANY_YEAR = 2000  # where the century does not matter


class UnclearDate(Exception):
    def __init__(self, position: int, problem: str) -> None:
        self.position, self.problem = position, problem


def most_are_in(date_format: str, texts: pa.Array) -> bool:
    sample = pa.array(cells.sample(texts), pa.string())
    seconds = times.in_format(sample, DateStyle(date_format, latest_year=_ANY_YEAR))
    return 2 * np.isfinite(seconds).sum() > len(seconds)


def fit(texts: pa.Array, given: DateStyle) -> tuple[DateStyle, np.ndarray]:
    """The one style that reads every cell, and their values."""
    readings = {style: times.parse_dates(texts, style) for style in _candidates(texts, given)}
    whole = [(s, values) for s, values in readings.items() if not len(cells.unread(texts, values))]
    if not whole:
        best = min(readings, key=lambda style: np.isnan(readings[style]).sum())
        position = cells.unread(texts, readings[best])[0]
        raise UnclearDate(position, _fault(texts[position : position + 1], best))
    if len(whole) == 1:
        return whole[0]
    (_, day_first), (_, month_first) = whole
    if not len(differing := np.flatnonzero(np.abs(day_first - month_first) > 0)):
        return given, day_first
    for style, values in whole:  # a format for another column still shows the user's order
        if style.day_first == order_of(given.format):
            return style, values
    problem = "could have its day or its month first. Give --date-format, such as %d/%m/%Y"
    raise UnclearDate(differing[0], problem)


def _candidates(texts: pa.Array, given: DateStyle) -> list[DateStyle]:
    if given.format and most_are_in(given.format, texts):
        return [replace(given, day_first=order_of(given.format))]
    if not cells.any_match(texts.unique(), times.DAY_OR_MONTH_FIRST):
        return [given]
    both = [DateStyle(None, day_first, given.latest_year) for day_first in (True, False)]
    sample = pa.array(cells.sample(texts), pa.string())  # most often it rules one out
    return [style for style in both if np.isfinite(times.parse_dates(sample, style)).all()] or both


def order_of(date_format: str | None) -> bool | None:
    """Whether it starts with the day, or with the month, or neither."""
    return {"%d": True, "%m": False}.get((date_format or "")[:2])


def _fault(text: pa.Array, style: DateStyle) -> str:
    if np.isfinite(times.parse_dates(text, replace(style, latest_year=_ANY_YEAR))[0]):
        return "could be in either century. Give --latest-year, the last that it could stand for"
    return (
        "is not a date like the others. Correct it, give that value as --missing, give "
        "--date-format, or give the column as --categories"
    )
