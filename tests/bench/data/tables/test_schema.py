"""What each column is taken for, and that the training file alone decides it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from boostzoo import SAMME

NAN, DAY = np.nan, 86400
MANY = [7 * n * n for n in range(30)]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["100", "#DIV/0!", "2", "."], {}, [100, NAN, 2, NAN]),
        (["CHF 12.50", "CHF 1'200.00"], {}, [12.5, 1200]),
        (["17 kg", "3 kg", "n/a"], {}, [17, 3, NAN]),
        (["90 sq. ft", "1,200.5 sq. ft"], {}, [90, 1200.5]),
        (["5%", "12.5%"], {}, [0.05, 0.125]),
        (["1.250", "950"], {}, [1.25, 950]),
        (["1.250", "950"], {"separator": ";", "decimal": ","}, [1250, 950]),
        (["1", "-999.0", "3"], {"missing": ["-999"]}, [1, NAN, 3]),
        (["20:00", "9:30", "04:04:17"], {}, [72000, 34200, 14657]),
        (["1970-01", "1970-02"], {}, [0, 31 * DAY]),
        (["1970-01-01 10:00:00 GMT+2", "1970-01-01 10:00:00 GMT"], {}, [28800, 36000]),
        (["25/12/55", "13/01/70"], {"latest_year": 2025}, [-5121 * DAY, 12 * DAY]),
        ([19700102, 19700201], {"date_format": "%Y%m%d"}, [DAY, 31 * DAY]),
    ],
)
def test_a_column_with_an_order(read, cells, options, expected):
    data = read({"v": cells}, **options)
    assert data.columns.n_categories.tolist() == [0]
    assert_array_equal(data.X[:, 0], expected)


@pytest.mark.parametrize(
    ("table", "separator", "said"),
    [
        ({"km": ["950", "1.250"]}, ";", "'km', row 3, '1.250' could have decimals or thousands"),
        ({"x": ["1.22", "0.4"], "km": ["950", "1.250"]}, ";", "'km', row 3.* Give --decimal"),
        ({"dob": ["25/12/55", "14/03/99"]}, ",", "'dob', row 2.* Give --latest-year"),
        ({"t": ["2024-03-14 10:00 CST", "2024-03-15 10:00 CST"]}, ",", "'t', row 2.* not a date"),
        ({"v": [*MANY, *["unknown"] * 20]}, ",", "'v' holds numbers, but row 32 has 'unknown'"),
        ({"v": [*(f"${n}" for n in MANY), "€5"]}, ",", "'v' holds numbers, but row 32 has '€5'"),
    ],
)
def test_what_could_be_read_two_ways_is_asked(read, table, separator, said):
    with pytest.raises(ValueError, match=said):
        read(table, separator=separator)


def test_decimal_commas_in_one_column_settle_the_points_in_another(read):
    data = read({"km": ["1.250", "950"], "x": ["0,5", "2"]}, separator=";")
    assert_array_equal(data.X, [[1250, 0.5], [950, 2]])


def test_a_date_format_never_reads_one_column_in_two_orders(read):
    table = {
        "stated": ["02/01/1970", "03/01/1970", "04/01/1970"],
        "timed": ["02/01/1970 0:00", "03/01/1970 0:00", "04/01/1970 0:00"],
        "american": ["01/02/1970", "01/13/1970", "01/14/1970"],
    }
    data = read(table, date_format="%d/%m/%Y")
    assert_array_equal(data.X.T / DAY, [[1, 2, 3], [1, 2, 3], [1, 12, 13]])
    with pytest.raises(ValueError, match="row 4, '01/13/1970' is not a date like the others"):
        read({"v": ["01/02/1970", "01/03/1970", "01/13/1970"]}, date_format="%d/%m/%Y")


@pytest.mark.parametrize("options", [{}, {"categories": ["code"]}])
def test_the_last_rows_count_as_much_as_the_first(read, options):
    data = read({"code": ["01", "02", "03"] * 13_333 + ["X1"]}, **options)
    assert data.columns.features[0].categories == ("01", "02", "03", "X1")


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["250.1", "250.10", "401.9"], ["250.1", "250.10", "401.9"]),
        (["10", "2", "2.0"], ["2", "10"]),
        (["01", "1", "2"], ["01", "1", "2"]),
        (["None", "NA", "some"], ["NA", "None", "some"]),
    ],
)
def test_classes(read, labels, classes):
    assert read({"x": MANY[:9], "y": labels * 3}).classes.tolist() == classes


@pytest.mark.parametrize(
    ("train", "test", "expected", "said"),
    [
        (["1", "2", "3", "other"], ["1", "", "3"], [0, NAN, 2], None),
        (["1", "2", "3", "other"], ["1.0", "", "3.0"], [0, NAN, 2], None),
        (["Paris", "Oslo"], ["paris", " OSLO"], [1, 0], None),
        (["b", "d"], ["a", "d", "c"], [NAN, 1, NAN], "New categories, read as gaps: v (2, from"),
        (["5", "7"], ["29", "unknown"], [29, NAN], "Other text, read as gaps: v (1, from row 3)"),
        (["13/01/1970", "14/01/1970"], ["02/01/1970", "1970-01-03"], [DAY, 2 * DAY], None),
        (["1,5", "2"], ["1.250", "3"], [1250, 3], None),
    ],
)
def test_test_rows_decide_nothing(read, train, test, expected, said):
    alone, both = read({"v": train}), read({"v": train}, {"v": test})
    assert both.columns == alone.columns
    assert_array_equal(both.X[:, 0], [*alone.X[:, 0], *expected])
    about_test = [note for note in both.notes if note.startswith("Test file")]
    assert said in about_test[0] if said else not about_test


@pytest.mark.parametrize(
    ("train", "test"),
    [(["1.5", "2"], "2,5"), (["1", "2"], "1.250"), (["2024-01-01", "2024-01-02"], "01/02/2024")],
)
def test_a_test_value_written_another_way_is_named(read, train, test):
    with pytest.raises(ValueError, match=rf"test\.csv: In column 'v', row 2, '{test}' is not a"):
        read({"v": train}, {"v": [test]}, separator=";")


def test_a_test_files_labels_join_the_training_classes(read):
    data = read({"x": [1, 5], "y": ["yes", "no"]}, {"x": [1, 5], "y": ["YES", "maybe"]})
    assert data.classes[data.y].tolist() == ["yes", "no", "yes", "maybe"]


@pytest.mark.parametrize("as_read", [{}, {"dtype": str}, {"decimal": ","}])
def test_a_model_reads_the_frame_of_its_file_as_the_suite_read_the_file(read, tmp_path, as_read):
    random, n = np.random.default_rng(0), 200
    table = {
        "customer_id": [f"{row:03}" for row in range(n)],
        "notes": random.choice(["x", "z"], n),
        " Branch ": random.choice([*range(101, 109), ""], n),
        "zip": random.choice(["01234", "00501", "NA"], n),
        "size": random.choice(["1,5", "2,5", "3"], n),
        "age": random.choice([-999, *range(20, 60, 7)], n),
        "price": [f"{price:.2f}".replace(".", ",") for price in random.uniform(0, 9, n)],
        "fee": [f"{fee} €" for fee in random.integers(9, size=n)],
        "day": [f"{day:02}/03/2024" for day in random.integers(1, 13, n)],
        "at": random.choice(["9:30", "20:00", "-"], n),
        "paid": random.choice(["TRUE", "FALSE", ""], n),
        "town": random.choice(["Oslo", " Oslo", "None", "Rome"], n),
        "y": random.choice(["a", "b"], n),
    }
    options = {"categories": ["branch", "zip", "size"], "missing": ["-999"], "drop": ["notes"]}
    data = read(table, separator=";", date_format="%d/%m/%Y", **options)
    frame = pd.read_csv(tmp_path / "train.csv", sep=";", **as_read)
    assert data.X.shape == (n, 10)
    assert_array_equal(data.columns.encode(frame), data.X)

    model = SAMME(10).fit(rows := data.rows(np.arange(n)), data.y)
    assert_array_equal(model.predict_proba(frame.iloc[:, ::-1]), model.predict_proba(rows))
    with pytest.raises(ValueError, match="X has no column 'age'"):
        model.predict(frame.drop(columns="age"))
    with pytest.warns(UserWarning, match="'age', 'old' is no number"):
        model.predict(frame.assign(age="old"))


def test_thousands_that_pandas_took_for_fractions_are_refused(read, tmp_path):
    data = read({"km": ["1.250", "950"]}, separator=";", decimal=",")
    with pytest.raises(ValueError, match="'km' has fractions, but its points marked thousands"):
        data.columns.encode(pd.read_csv(tmp_path / "train.csv", sep=";"))
