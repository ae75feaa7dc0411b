"""Data frames of every type, through the one encoder."""

import pickle
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from boostzoo import SAMME
from boostzoo.data.columns import Column, Columns

NAN = np.nan


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ([Decimal("0.1"), None, Decimal(20)], object, [0.1, NAN, 20]),
        ([Decimal("0.1"), NAN, 20], object, [0.1, NAN, 20]),
        ([0.5, pd.NA, 3], object, [0.5, NAN, 3]),
        ([1, None, 3], "Int64", [1, NAN, 3]),
        ([True, None, False], object, [1, NAN, 0]),
        ([date(1970, 1, 2), None, date(1969, 12, 31)], object, [86400, NAN, -86400]),
        (["1970-01-01 02:00", None], "datetime64[ns, Etc/GMT-1]", [3600, NAN]),
        ([date(1970, 1, 2), datetime(1970, 1, 1, 1)], object, [86400, 3600]),
        ([time(1), None], object, [3600, NAN]),
        ([timedelta(minutes=1), None], "timedelta64[ms]", [60, NAN]),
    ],
)
def test_what_has_an_order_is_no_category(values, dtype, expected):
    frame = pd.DataFrame({"a": pd.Series(values, dtype=dtype)})
    columns = Columns.fit(frame)
    assert columns.n_categories.tolist() == [0]
    assert_array_equal(columns.encode(frame)[:, 0], expected)


def test_categories_of_any_type_keep_their_codes():
    frame = pd.DataFrame(
        {
            "text": ["b", None, "a"],
            "declared": pd.Categorical([30, 10, None], categories=[30, 20, 10]),
            "pairs": [(1, 2), (0, 5), (1, 2)],
        }
    )
    columns = Columns.fit(frame)
    expected = [[1, 0, 1], [NAN, 2, 0], [0, NAN, 1]]
    assert_array_equal(columns.encode(frame), expected)
    assert_array_equal(pickle.loads(pickle.dumps(columns)).encode(frame[2:]), expected[2:])
    assert_array_equal(columns.encode(frame.assign(text=["B ", "new", "a"]))[:, 0], [1, NAN, 0])


def test_a_code_is_found_as_a_number_unless_two_could_be_meant():
    codes = Column("code", "category", ("01", "02", "2", "9007199254740993"))
    assert_array_equal(codes.read(pd.Series([1.0, NAN, 5.0]))[0], [0, NAN, NAN])
    assert_array_equal(codes.read(pd.Series([2**53 + 1, 2**53]))[0], [3, NAN])
    with pytest.raises(ValueError, match=r"'code', 2 could be any of .*dtype=str"):
        codes.read(pd.Series([2]))


def test_text_among_numbers_is_named():
    columns = Columns.fit(pd.DataFrame({"age": [1.0, 2.0]}))
    with pytest.raises(ValueError, match="In column 'age', 'old' is no number"):
        columns.encode(pd.DataFrame({"age": ["3", "old"]}))


def test_a_polars_frame_with_text_is_read_as_pandas_is():
    polars = pytest.importorskip("polars")
    random = np.random.default_rng(0)
    table = {"x": random.normal(size=60), "town": random.choice(["Oslo", "Rome", "Bern"], 60)}
    y = table["town"] == "Oslo"
    model = SAMME(5).fit(polars.DataFrame(table), y)
    assert model.columns_ == Columns.fit(pd.DataFrame(table))
    assert_array_equal(model.predict(polars.DataFrame(table)), y)


def test_an_array_is_still_checked():
    model = SAMME(2).fit(np.eye(4), [0, 0, 1, 1])
    for rows, said in (np.full((1, 4), np.inf), "infinity"), (np.eye(3), "3 features"):
        with pytest.raises(ValueError, match=said):
            model.predict(rows)
