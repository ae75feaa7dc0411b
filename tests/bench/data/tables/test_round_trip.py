"""Random tables, saved in any two formats and split anywhere, give their own values back."""

import arff
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from boostbench.data import own_files

WORDS = ["Köln", "Paris, TX", '12" disc', "it's", "a;b", "01", "1", "1.10", "x y", "東京"]
EPOCH = pd.Timestamp(0)


def random_column(random, n):
    """Its first two rows differ, and show its kind, since they always train."""
    kind = random.integers(5)
    if kind == 0:
        column = pd.Series([0.5, 7, *random.normal(size=n - 2) * 10.0 ** random.integers(-6, 9)])
        column = column.map(lambda value: float(f"{value:.12g}"))  # Excel keeps 15 digits
    elif kind == 1:
        column = pd.Series([-(10**6), 5, *random.integers(-5, 10**6, n - 2)], dtype="Int64")
    elif kind == 2:
        column = pd.Series([*WORDS[:2], *random.choice(WORDS, n - 2)], dtype=object)
    elif kind == 3:
        seconds = [12 * 86400, 0, *random.integers(-(10**9), 2 * 10**9, n - 2)]
        column = pd.Series(EPOCH + pd.to_timedelta(seconds, unit="s"))
    else:
        column = pd.Series([True, False, *(random.random(n - 2) < 0.5)], dtype="boolean")
    return column.mask((random.random(n) < 0.2) & (column.index > 1))


def expected_values(column, n_train):
    if column.dtype == object:
        known = sorted(column[:n_train].dropna().unique())
        column = column.map({word: code for code, word in enumerate(known)})
    elif column.dtype.kind == "M":
        column = (column - EPOCH).dt.total_seconds()
    return column.to_numpy(float, na_value=np.nan)


def save_arff(frame, path):
    kinds = {"f": "REAL", "i": "INTEGER", "b": "INTEGER", "M": "STRING", "O": "STRING"}
    attributes = [(name, kinds[dtype.kind]) for name, dtype in frame.dtypes.items()]
    attributes[-1] = "y", ["no", "yes"]
    dates, flags = frame.select_dtypes("datetime"), frame.select_dtypes("boolean")
    frame = frame.assign(
        **{name: day.dt.strftime("%d|%m|%Y %H:%M:%S") for name, day in dates.items()}
    )
    rows = frame.astype(dict.fromkeys(flags, "Int64")).astype(object).where(frame.notna(), None)
    text = arff.dumps({"relation": "t", "attributes": attributes, "data": rows.to_numpy().tolist()})
    for name in dates:
        text = text.replace(f" {name} STRING", f' {name} date "dd|MM|yyyy HH:mm:ss"')
    path.write_text(text, "utf-8")


SAVERS = {
    ".csv": lambda frame, path: frame.to_csv(path, index=False),
    ".xlsx": lambda frame, path: frame.to_excel(path, index=False),
    ".parquet": lambda frame, path: frame.to_parquet(path),
    ".arff": save_arff,
}


def random_table(seed):
    random = np.random.default_rng(seed)
    n = int(random.integers(4, 40))
    table = pd.DataFrame({f"c{k}": random_column(random, n) for k in range(random.integers(1, 9))})
    return table.assign(y=random.choice(["no", "yes"], n)), int(random.integers(2, n))


def assert_comes_back(paths, table, n_train):
    data = own_files.read(paths, target="y")
    expected = [expected_values(table[name], n_train) for name in table.columns[:-1]]
    assert_array_equal(data.X, np.column_stack(expected))
    assert (data.classes[data.y].tolist(), data.n_train) == (table["y"].tolist(), n_train)


@pytest.mark.parametrize("test_suffix", SAVERS)
@pytest.mark.parametrize("train_suffix", SAVERS)
def test_any_two_formats(train_suffix, test_suffix, tmp_path):
    first_seed = 100 * list(SAVERS).index(train_suffix) + 10 * list(SAVERS).index(test_suffix)
    for seed in range(first_seed, first_seed + 5):
        table, n_train = random_table(seed)
        paths = [tmp_path / f"train{train_suffix}", tmp_path / f"test{test_suffix}"]
        SAVERS[train_suffix](table[:n_train], paths[0])
        SAVERS[test_suffix](table[n_train:], paths[1])
        assert_comes_back(paths, table, n_train)


def test_text_as_german_spreadsheets_save_it(tmp_path):
    style = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M:%S", "index": False}
    for seed in range(30):
        table, n_train = random_table(seed)
        paths = [tmp_path / "train.csv", tmp_path / "test.csv"]
        table[:n_train].to_csv(paths[0], **style)
        table[n_train:].to_csv(paths[1], **style)
        assert_comes_back(paths, table, n_train)
