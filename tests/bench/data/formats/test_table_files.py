"""Files to rows: every row is read under its own number, or its fault is named."""

import gzip
import zipfile
from datetime import time, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from boostbench.data import limits, own_files
from boostbench.data.formats import delimited, parquet, table_files
from boostbench.data.formats.formulas import inert, inert_cells
from boostbench.data.own import Reading

ROWS = [f"{n * n},ok,{'pq'[n % 2]}" for n in range(8)]


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, lines=None, **options):
    if lines:
        Path(name).write_text("\n".join(lines) + "\n", "utf-8")
    return own_files.read([Path(name)], **{"target": "y"} | options)


@pytest.mark.parametrize("separator", [",", ", ", "   "])
def test_rows_are_numbered_as_in_a_spreadsheet(separator):
    lines = ['"A title', 'of two lines"', "", "a,note,y", '1,"two', 'lines",p', "", "5,ok,q"]
    data = read("t.csv", [line.replace(",", separator) for line in lines])
    assert (data.places.tolist(), data.X[:, 0].tolist()) == ([4, 6], [1, 5])
    assert data.columns.features[1].categories == ("ok", "two lines")


@pytest.mark.parametrize("closing", [3, 6, None])
def test_a_stray_quote_is_named(closing):
    rows = [*ROWS[:2], '4,"big,p', *ROWS[3:]]
    if closing:
        rows[closing] = '9,tv 32",q'
    with pytest.raises(ValueError, match="In column 'note', row 4, a quote opens"):
        read("t.csv", ["a,note,y", *rows])


def test_rows_that_end_early_are_said():
    data = read("t.csv", ["y,a,b", "p,1,2", "q,3", "p,5,6"])
    assert_array_equal(data.X, [[1, 2], [3, np.nan], [5, 6]])
    assert "Rows that end early, in gaps: 1, from row 3." in data.notes


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_row_of_totals_is_left_out_or_named(name):
    def read_ending_in(word):
        table = pd.DataFrame({"name": [*"pqpq", word], "v": [1, 5, 2, 9, 17], "y": [1, 0, 1, 1, 3]})
        (table.to_csv if name == "t.csv" else table.to_excel)(name, index=False)
        return read(name)

    data = read_ending_in("Total")
    assert data.classes.tolist() == ["0", "1"]
    assert "Left out as totals: row 6." in data.notes
    with pytest.raises(ValueError, match="Row 6 looks like totals"):
        read_ending_in("")


def test_rows_wider_than_the_csv_modules_limit():
    X = np.random.default_rng(0).random((4, 8000))
    pd.DataFrame(X).assign(y=list("pqpq")).to_csv("t.csv", index=False)
    assert_array_equal(read("t.csv").X, X)


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zip"])
def test_a_packed_table(suffix):
    pd.DataFrame({"a": [1, 5], "y": ["p", "q"]}).to_csv(f"t.csv{suffix}", index=False)
    assert read(f"t.csv{suffix}").X.tolist() == [[1], [5]]


def test_packed_files_that_are_refused(monkeypatch):
    with zipfile.ZipFile("two.zip", "w") as archive:
        for name in "a.csv", "b.csv", "__MACOSX/._a.csv":
            archive.writestr(name, "a,y")
    with pytest.raises(ValueError, match=r"must hold one file, but this has: a\.csv, b\.csv\."):
        read("two.zip")
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    Path("t.csv.gz").write_bytes(gzip.compress(bytes(20_000)))
    with pytest.raises(ValueError, match="bytes when unpacked; the limit is 10,000"):
        read("t.csv.gz")


def test_a_spreadsheets_own_types():
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["at", "took", "ratio", "code", "y"])
    book.active.append([time(9, 30), timedelta(hours=30), 1.125, 7, "p"])
    book.active.append([time(20), timedelta(minutes=1), "N/A", "other", "q"])
    book.save("t.xlsx")
    data = read("t.xlsx", decimal=",")
    assert_array_equal(data.X, [[34200, 108000, 1.125, 0], [72000, 60, np.nan, 1]])


def test_declared_categories_stay_so_however_many():
    codes = np.arange(3000) // 2
    table = pd.DataFrame({"MGR_ID": pd.Categorical(codes), "y": codes % 2})
    table.to_parquet("t.parquet")
    head = [
        "@relation t",
        f"@attribute MGR_ID {set(codes.tolist())}",
        "@attribute y {0,1}",
        "@data",
    ]
    for data in read("t.parquet"), read("t.arff", [*head, *(f"{n},{n % 2}" for n in codes)]):
        assert (data.columns.n_categories.tolist(), data.groups) == ([1500], None)


def test_arff_dates_and_integers_with_fractions():
    head = ["@relation t", "@attribute 'a day' DATE", "@attribute n integer", "@attribute y {p,q}"]
    data = read("t.arff", [*head, "@data", "1970-01-02T00:00:01,1.5,p", "?,2,q"])
    assert_array_equal(data.X, [[86401, 1.5], [np.nan, 2]])
    with pytest.raises(ValueError, match="'a day', row 1, 'soon' is not a date"):
        read("t.arff", [*head, "@data", "soon,1,p"])


@pytest.mark.parametrize("name", ["t.txt", "t.gz"])
def test_libsvm_with_comments_and_qid_keeps_its_line_numbers(name):
    text = b"# made by hand\n\n1 qid:1 1:0.5 # first\n# more\n-1 qid:1 2:2\n"
    Path(name).write_bytes(gzip.compress(text) if name == "t.gz" else text)
    data = read(name, target=None)
    assert (data.X.tolist(), data.places.tolist()) == ([[0.5, 0], [0, 2]], [3, 5])
    with pytest.raises(ValueError, match="no named columns, so it takes no group"):
        read(name, group="1")


@pytest.mark.parametrize("name", ["even.csv", "ragged.csv", "t.parquet"])
def test_batches_are_the_rows_of_the_whole_file(name, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 1)
    monkeypatch.setattr(delimited, "_BLOCK_PER_COLUMN", 40)
    for module in delimited, parquet:
        monkeypatch.setattr(module, "CELLS_AT_ONCE", 20)
    names = [f"n{n}" for n in range(100)]
    lines = ["a,b", *(f"{name},1" for name in names), "Total,100"]
    if name == "ragged.csv":
        lines[60] = "n59"
    Path(name).write_text("\n".join(["A title", "", *lines]))
    if name == "t.parquet":
        pd.read_csv(name, skiprows=2).to_parquet(name)
    batches = list(table_files.batches(Path(name), Reading(), ["b", "c"]))
    assert len(batches) > 3
    assert [cell for batch in batches for cell in batch.columns["a"].to_pylist()] == names
    first = 1 if name == "t.parquet" else 4
    assert_array_equal(np.concatenate([batch.rows for batch in batches]), np.arange(100) + first)
    assert batches[-1].notes[-1] == f"Left out as totals: row {first + 100}."


def test_the_apostrophe_before_a_formula_comes_off():
    texts = ["=1+1", "@a", "-x", "+1-2", "'=a", "'tis", "-1.5", "a=b"]
    written = ["'=1+1", "'@a", "'-x", "'+1-2", "''=a", "'tis", "-1.5", "a=b"]
    assert list(map(inert, texts)) == inert_cells(pa.array(texts)).to_pylist() == written
    pd.DataFrame({"'=a": written, "y": "p"}).to_csv("t.csv", index=False)
    assert table_files.read(Path("t.csv"), Reading(target="y")).columns["=a"].to_pylist() == texts
