"""Users' tables, in every format and as people really save them."""

import json
import zipfile
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file

import boostzoo
from boostbench.data import limits
from boostbench.data.facts import describe
from boostbench.data.loading import load
from boostbench.data.own import Own
from boostbench.data.sources import resolve
from boostbench.errors import UserError

N, RANDOM = 40, np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "id": range(7, 7 + N),
        "price": np.where(np.arange(N) == 3, np.nan, RANDOM.uniform(-900, 4000, N).round(2)),
        "count": RANDOM.integers(0, 3000, N) // 500 * 401,
        "town": RANDOM.choice(["Köln", "Paris, TX", "Oslo"], N),
        "day": pd.date_range("2024-01-01", periods=N),
        "email": [f"person{n}@example.org" for n in range(N)],
        "kind": RANDOM.choice(["None", "some"], N),
    }
)
EXPECTED = np.column_stack(
    [
        TABLE["price"],
        TABLE["count"],
        TABLE["town"].map({"Köln": 0, "Oslo": 1, "Paris, TX": 2}),
        1704067200 + 86400 * np.arange(N),
    ]
)
CLEAN = TABLE.to_csv(index=False)


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path, **options):
    ((name, source),) = resolve([Own(path=path, **options)]).items()
    return load(name, source)


def saved(text, encoding="utf-8", name="table.csv"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def grouped(mark, thousands):
    swap = str.maketrans(",.", thousands + mark)
    price = TABLE["price"].map(lambda v: f"{v:,.2f} €".translate(swap), na_action="ignore")
    return TABLE.assign(price=price, count=TABLE["count"].map(lambda v: f"{v:,}".translate(swap)))


def assert_is_the_table(data):
    assert_array_equal(data.X, EXPECTED)
    assert data.classes[data.y].tolist() == TABLE["kind"].tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        TABLE.to_csv(sep="\t"),
        TABLE.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
        TABLE.to_csv(index=False, quoting=1, na_rep="N/A", date_format="%m/%d/%y"),
        TABLE.to_csv(index=False, date_format="%b %d, %Y"),
        "Sales by kind,,,,,,\nkind,\n\n" + CLEAN.replace("\n1", "\n,,,,,,\n\n1") + "\n\n",
        "sep=|\n" + TABLE.to_csv(index=False, sep="|").replace("|", " | "),
        CLEAN.replace("\n", ",\n").replace("kind", "KIND"),
        CLEAN.replace("\n20,", f"\n{CLEAN.splitlines()[0]}\n20,"),
        CLEAN.replace("ö", "o\u0308", 1)
        .replace(", TX", ",\xa0 TX", 1)
        .replace("some", "\uff53ome", 1),
        grouped(".", ",").to_csv(index=False),
        grouped(",", ".").to_csv(index=False, sep=";"),
        grouped(",", "\xa0").to_csv(index=False),
    ],
    ids=range(14),
)
def test_text_as_people_save_it(text):
    assert_is_the_table(read(saved(text), target="kind"))


def test_excel_parquet_arff_and_other_encodings():
    with pd.ExcelWriter("table.xlsx") as book:
        pd.DataFrame([["About", "this file"]]).to_excel(book, sheet_name="notes")
        TABLE.to_excel(book, sheet_name="rows", index=False, startrow=2, startcol=1)
    TABLE.astype({"town": "category"}).to_parquet("table.parquet")
    kinds = [
        "INTEGER",
        "REAL",
        "INTEGER",
        sorted(set(TABLE["town"])),
        "STRING",
        "STRING",
        ["None", "some"],
    ]
    rows = TABLE.astype({"day": str}).to_numpy().tolist()
    content = {"relation": "t", "attributes": list(zip(TABLE, kinds, strict=True)), "data": rows}
    for path in "table.xlsx", "table.parquet", saved(arff.dumps(content), name="table.arff"):
        assert_is_the_table(read(path, target="kind"))
    for encoding in "cp1252", "utf-16":
        with pytest.raises(UserError, match="not utf-8 text"):
            read(saved(CLEAN, encoding), target="kind")
        assert_is_the_table(read("table.csv", target="kind", encoding=encoding))
    headless = saved(TABLE.to_csv(index=False, header=False, sep=";", decimal=","))
    assert_is_the_table(read(headless, target=7, header=False))


def test_libsvm_and_npz_with_test_rows():
    X, y = RANDOM.integers(0, 3, (N, 4)) / 2, np.arange(N) % 3
    dump_svmlight_file(X[:30], y[:30], "rows", zero_based=False)
    dump_svmlight_file(X[30:], y[30:], "rows.t", zero_based=False)
    np.savez("rows.npz", x_train=X[:30], y_train=y[:30], x_test=X[30:], y_test=y[30:, None])
    for data in read("./rows", test="rows.t"), read("rows.npz"):
        assert_array_equal(data.X, X)
        assert (data.y.tolist(), data.n_train) == (y.tolist(), 30)
    np.savez("images.npz", X=np.zeros((4, 8, 9, 3), np.uint8), y=list("abab"))
    assert read("images.npz").X.shape == (4, 3, 8, 9)


def test_a_test_file_may_order_its_columns_otherwise():
    TABLE[:30].to_csv("a.csv", index=False)
    TABLE[30:].iloc[:, ::-1].to_parquet("b.parquet")
    TABLE[30:].iloc[:, ::-1].to_csv("b.csv", index=False)
    for test in "b.csv", "b.parquet":
        assert_is_the_table(data := read("a.csv", target="kind", test=test))
        assert data.n_train == 30
    TABLE[30:].drop(columns="town").to_csv("b.csv", index=False)
    with pytest.raises(UserError, match="has no column 'town'"):
        read("a.csv", target="kind", test="b.csv")


def test_it_says_how_the_file_was_understood():
    table = TABLE.assign(same=1, kind=["rare", "Some", *TABLE["kind"][2:]])
    ((name, source),) = resolve([Own(path=saved(table.to_csv(index=False)), target="kind")]).items()
    facts = describe(source, load(name, source))
    assert facts.notes[0].startswith("40 rows; 4 features; 4 classes: None (")
    assert set(facts.notes[1:]) == {
        *("Target: kind.", "Numbers: price, count.", "Categories: town.", "Dates: day."),
        *("Dropped as identifiers: id, email.", "Dropped as empty or constant: same."),
        "Missing values: 1.",
    }
    assert "under 5 rows can hardly be learnt: Some, rare" in " ".join(facts.warnings)
    assert "nearly alike, yet count as classes: Some, some" in " ".join(facts.warnings)


def with_value(column, value, row=8):
    return (
        TABLE.astype({column: object})
        .assign(**{column: lambda t: t[column].mask(t.index == row, value)})
        .to_csv(index=False)
    )


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        (CLEAN, {"target": None}, "Give --target.* id, price, count"),
        (CLEAN, {"target": "knd"}, "Unknown target column 'knd'. The nearest is 'kind'"),
        (CLEAN, {"target": "email"}, "'email' looks like an identifier"),
        (CLEAN, {"drop": "twon"}, "The nearest is 'town'"),
        (TABLE.dropna().to_csv(), {"target": "price"}, "'price' looks like a continuous number"),
        ("Title\n\n" + with_value("kind", " "), {}, "Row 12 has no label in column 'kind'"),
        (with_value("count", "NA"), {"target": "count"}, "Row 10 has no label"),
        (with_value("price", "12.5kg"), {}, "'price' holds numbers, but row 10 has '12.5kg'"),
        (with_value("price", np.inf), {}, "'price' is infinite in row 10"),
        (with_value("day", "2024-02-30"), {}, "row 10, '2024-02-30' is not a date"),
        (TABLE[:12].to_csv(date_format="%d/%m/%Y"), {}, "row 3, '02/01/2024' could have its day"),
        (grouped(".", ",").drop(columns="price").to_csv(), {}, "'count'.* decimals or thousands"),
        (CLEAN.replace('"Paris, TX"', "Paris, TX"), {}, "Row \\d+ has more values"),
        (CLEAN.replace("count", "price"), {}, "names the column 'price' more than once"),
        (TABLE.assign(kind="a").to_csv(), {}, "Every row has the class 'a'"),
        (TABLE[["id", "kind"]].to_csv(), {}, "No column is left"),
        (CLEAN.splitlines()[0], {}, "no rows of data"),
        ("", {}, "not a table"),
    ],
    ids=range(18),
)
def test_a_mistake_is_named(text, options, said):
    with pytest.raises(UserError, match=said):
        read(saved(text), **{"target": "kind"} | options)


def test_options_settle_what_is_ambiguous():
    text = grouped(".", ",")[:12].drop(columns="price").to_csv(index=False, date_format="%d/%m/%Y")
    options = {"decimal": ".", "date_format": "%d/%m/%Y", "drop": ["id", "email"]}
    assert_array_equal(read(saved(text), target="kind", **options).X, EXPECTED[:12, 1:])
    for mark in "unknown", "-999":
        data = read(
            saved(with_value("price", mark)), target="kind", missing=mark, categories="count"
        )
        assert np.flatnonzero(np.isnan(data.X[:, 0])).tolist() == [3, 8]
        assert data.columns.features[1].kind == "category"


@pytest.mark.parametrize(
    ("limit", "most", "said"),
    [
        ("ROWS", 30, "rows"),
        ("COLUMNS", 6, "7 columns"),
        ("VALUES", 99, "values"),
        ("CLASSES", 1, "2 classes"),
        ("BYTES", 99, "bytes"),
    ],
)
def test_limits_refuse(limit, most, said, monkeypatch):
    monkeypatch.setattr(limits, f"MAX_{limit}", most)
    with pytest.raises(UserError, match=f"{said}.*the limit is {most}"):
        read(saved(CLEAN), target="kind")


def test_what_would_swell_in_memory_is_refused_unread(monkeypatch):
    with pytest.raises(UserError, match="2,000,000,000 columns"):
        read(saved("1 1:1\n2 2000000000:1\n", name="wide.svm"))
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with zipfile.ZipFile("packed.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("X.npy", bytes(200_000))
    with pytest.raises(UserError, match="200,000 bytes when unpacked"):
        read("packed.npz")


def test_files_of_one_name_are_told_apart_by_their_folders():
    for folder in "2023/north", "2024/north", "south":
        Path(folder).mkdir(parents=True)
        saved(CLEAN, name=f"{folder}/rows.csv")
    paths = "2023/north/rows.csv", "2024/north/rows.csv", "south/rows.csv", saved(CLEAN)
    names = "2023-north-rows.csv", "2024-north-rows.csv", "south-rows.csv", "table.csv"
    assert tuple(resolve([Own(path=path, target="kind") for path in paths])) == names
    with pytest.raises(UserError, match=r"in params\.yaml, give one of the entries a `name`"):
        resolve([Own(path="table.csv", target=target) for target in ("kind", "town")])


def test_editing_a_file_retrains_just_its_cells_and_dvc_compares(workspace):
    (workspace.path / "mine.csv").write_text(CLEAN)
    datasets = ["iris", {"path": "mine.csv", "target": "kind"}]
    workspace.profile(datasets=datasets, seeds=1, rounds=5, boosters=["samme"])
    assert "Dropped as identifiers: id, email" in workspace.run("dvc", "repro")
    before = workspace.stored()
    (workspace.path / "mine.csv").write_text(with_value("price", 1.5))
    assert "1 of 2 cells to train" in workspace.run("dvc", "repro")
    assert before.items() < workspace.stored().items()

    workspace.run("git", "add", ".")
    workspace.run("git", "-c", "user.name=t", "-c", "user.email=t@t", "commit", "-m", "Run")
    workspace.run("dvc", "exp", "run", "--temp", "-n", "one", "-S", "profiles.test.rounds=1")
    assert (len(workspace.stored()), len(workspace.runs())) == (5, 4)  # in the real workspace
    changes = json.loads(workspace.run("dvc", "metrics", "diff", "--json", "--all", "HEAD", "one"))
    errors = pd.read_csv(workspace.path / "results/test/errors.csv")
    new = changes["results/test_error_pct.json"]["iris.clean.samme"]["new"]
    assert new == pytest.approx(errors["test_error_pct"][0], abs=1e-3)
    workspace.run("dvc", "plots", "show")
    assert '"booster": "samme"' in (workspace.path / "dvc_plots/index.html").read_text()


def test_names_stay_text_and_a_planted_wrong_label_is_listed(workspace):
    x = np.random.default_rng(0).normal(size=(150, 2))
    table = pd.DataFrame({"<script>": x[:, 0], "=1+1": np.where(x[:, 1] > 0, "$a$", "\x1b[2J")})
    table["@kind"] = np.where(x[:, 0] > 0, "<script>", "=1+1")
    table.loc[wrong := np.abs(x - 1).sum(axis=1).argmin(), "@kind"] = "=1+1"
    table.to_csv(workspace.path / "=<script>.csv", index=False)
    options = "--target @kind --booster noise-aware --noise 0 --seeds 1 --folds 2 --keep-models"
    said = workspace.run("boostbench", "run", "=<script>.csv", "--out", "out", *options.split())
    assert "2 classes: <script> (" in said
    out = workspace.path / "out"
    assert "&lt;script&gt;" in (html := (out / "report.html").read_text())
    assert "<script" not in html
    notes = [run.data.tags.get("mlflow.note.content", "") for run in workspace.runs()]
    assert "<script" not in "".join([(out / "report.md").read_text(), *notes]).replace("\\<", "")
    assert "<script" not in (out / "tables.tex").read_text()
    for path in out.glob("*.csv"):
        assert not any(
            cell.startswith("=") for cell in path.read_text().replace("\n", ",").split(",")
        )
    first = pd.read_csv(out / "doubtful-rows.csv").iloc[0]
    assert (first["row"], first["label"], first["likelier"]) == (wrong + 2, "'=1+1", "<script>")
    model = boostzoo.load(next(out.glob("models/*")))
    assert model.score(table, table["@kind"]) > 0.9
