"""Text to numbers, dates and times, against Python's own formatting."""

import math
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from boostzoo.data.values.numbers import parse_numbers, shown_mark
from boostzoo.data.values.times import DateStyle, parse_clocks, parse_dates

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("decimal", "thousands"), [(".", ""), (".", ","), (".", "'"), (",", "."), (",", "\u202f")]
)
@pytest.mark.parametrize(("unit", "form"), [("", "{}"), ("CHF", "CHF {}"), ("€", "{}\xa0€")])
def test_numbers_come_back_however_they_are_written(decimal, thousands, unit, form):
    numbers = (RANDOM.normal(size=300) * 10.0 ** RANDOM.integers(0, 9, 300)).round(2)
    marks = str.maketrans({".": decimal, ",": thousands})
    texts = pa.array([form.format(f"{number:,.2f}".translate(marks)) for number in numbers])
    assert shown_mark(texts) == decimal
    assert_array_equal(parse_numbers(texts, decimal, unit), numbers)


@pytest.mark.parametrize(
    ("text", "unit", "number"),
    [
        ("(1,200.50)", "", -1200.5),
        ("($12)", "$", -12),
        ("-$12", "$", -12),
        ("12-", "", -12),
        ("\u22123", "", -3),
        ("12,34,567", "", 1234567),
        ("12.5%", "%", 0.125),
        ("TRUE", "", 1),
        ("12", "%", math.nan),
        ("€12", "$", math.nan),
        ("500 g", "kg", math.nan),
        ("12 34", "", math.nan),
        ("1,23", "", math.nan),
    ],
)
def test_one_number_among_others(text, unit, number):
    assert_array_equal(parse_numbers(pa.array([text, "other"]), ".", unit), [number, math.nan])


def test_with_no_known_mark_only_sure_numbers_are_read():
    texts = pa.array(["7", "1.5", "1,5", "0,250", "1.250", "1,250"])
    assert_array_equal(parse_numbers(texts, None), [7, 1.5, 1.5, 0.25, math.nan, math.nan])
    assert shown_mark(pa.array(["1.250", "950", "12,500"])) is None


@pytest.mark.parametrize(
    ("form", "style"),
    [
        ("%Y-%m-%dT%H:%M:%S%z", DateStyle()),
        ("%Y/%m/%d %H:%M GMT%z", DateStyle()),
        ("%a, %d %b %Y %H:%M:%S %z", DateStyle()),
        ("%B %d, %Y at %I:%M %p %z", DateStyle()),
        ("%d.%m.%Y %H:%M%z", DateStyle(day_first=True)),
        ("%m/%d/%y %I:%M:%S %p %z", DateStyle(day_first=False, latest_year=2039)),
        ("%y%m%d%H%M%z", DateStyle("%y%m%d%H%M%z", latest_year=2039)),
    ],
)
def test_dates_come_back_however_they_are_written(form, style):
    start = datetime(1941, 1, 1, tzinfo=UTC)
    moments = [
        (start + timedelta(minutes=int(minutes))).astimezone(timezone(timedelta(hours=halves / 2)))
        for minutes, halves in RANDOM.integers([0, -20], [51_000_000, 20], (200, 2)).tolist()
    ]
    texts = pa.array([moment.strftime(form) for moment in moments])
    assert_array_equal(parse_dates(texts, style), [moment.timestamp() for moment in moments])


@pytest.mark.parametrize(
    "text", ["01/02/2024", "25/12/55", "2024-02-30", "2024-03-14 10:00 CST", "soon"]
)
def test_a_date_that_is_not_sure_is_not_read(text):
    seconds = parse_dates(pa.array([text, "13/01/1970", None]), DateStyle())
    assert_array_equal(seconds, [math.nan, 12 * 86400, math.nan])


def test_clocks():
    texts = ["9:05", "12:00 AM", "12:30 p.m.", "00:00:01,5", "1 days 02:00:00", "100:00", "9:75"]
    expected = [32700, 0, 45000, 1.5, 93600, 360000, math.nan]
    assert_allclose(parse_clocks(pa.array(texts)), expected)
