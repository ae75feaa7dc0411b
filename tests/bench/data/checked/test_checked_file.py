"""A sample goes out, and comes back as spreadsheets save it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from boostbench.data.checked.lines import Line, Stamp, combined_chances
from boostbench.data.checked.originals import Originals
from boostbench.data.checked.writing import sample
from boostbench.data.dataset import UNCHECKED
from boostbench.data.loading import load
from boostbench.data.own import Own
from boostbench.data.sources import resolve
from boostbench.errors import UserError
from boostbench.spreadsheet import to_csv
from boostzoo.noise.drawing import draw_rows

DRAWN = {3: 0.5, 6: 0.125, 20: 0.25, 31: 1.0}
TRUTH = {3: "=Left", 6: "007", 20: "Café", 31: "007"}


def read_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


class Case:
    def __init__(self, folder):
        self.path, self.sample = folder / "rows.csv", folder / "to-check.csv"
        self.table = pd.DataFrame(
            {
                "customer_id": [f"{n:03}" for n in range(1, 41)],
                "chance": np.arange(40) % 7 / 4,
                "note": ["=1+1", "plain"] * 20,
                "kind": ["007", "Café", "=Left", "Café"] * 10,
            }
        )
        self.table.to_csv(self.path, index=False)
        source, data = self.load()
        self.sample.write_bytes(to_csv(sample(data, Originals.of(source, data), DRAWN, [])))
        self.filled = read_text(self.sample)
        self.filled["true_label"] = [TRUTH[int(row) - 2] for row in self.filled["row"]]

    def load(self, **options):
        ((name, source),) = resolve([Own(path=str(self.path), target="kind", **options)]).items()
        return source, load(name, source)

    def back(self, filled=None, options=None, **how):
        (self.filled if filled is None else filled).to_csv(self.sample, index=False, **how)
        return self.load(checked=str(self.sample), **options or {})[1]


@pytest.fixture
def case(tmp_path):
    return Case(tmp_path)


def answers(data):
    rows = np.flatnonzero(data.checked != UNCHECKED)
    return dict(zip(rows.tolist(), data.classes[data.checked[rows]].tolist(), strict=True))


def test_the_sample_keeps_ids_and_runs_no_formula(case):
    written = read_text(case.sample).set_index("row")
    assert list(written) == [
        *("customer_id", "chance (data)", "note", "kind", "chance", "row_hash", "true_label")
    ]
    assert written.loc["8"].tolist()[:5] == ["007", "1.5", "'=1+1", "'=Left", "0.125"]
    assert set(written["true_label"]) == {""}


@pytest.mark.parametrize(
    ("change", "how"),
    [
        (lambda f: f, {}),
        (lambda f: f.sort_values("true_label").iloc[:, ::-1], {"sep": "\t"}),
        (lambda f: f.assign(chance=f["chance"].str.replace(".", ",")), {"sep": ";"}),
        (lambda f: f.map(str.upper).rename(columns=str.title), {"encoding": "utf-8-sig"}),
        (lambda f: f.replace({"007": "7", "=Left": "'=Left"}), {"lineterminator": "\r\n"}),
        (lambda f: f.assign(chance=[f"{float(c):.2%}" for c in f["chance"]]), {}),
        (lambda f: pd.concat([f, f]), {}),
        (lambda f: f[["customer_id", "chance", "true_label"]], {}),
        (lambda f: f[["row", "chance", "true_label"]], {}),
    ],
)
def test_however_it_is_saved(case, change, how):
    data = case.back(change(case.filled), **how)
    assert answers(data) == TRUTH
    assert_allclose(data.chances[list(DRAWN)], list(DRAWN.values()))
    assert data.notes[-1] == "Checked rows: 4, of which 4 had a wrong label."


def test_as_a_workbook_and_with_other_reading_options(case):
    book = case.sample.with_suffix(".xlsx")
    filled = case.filled.astype({"row": int, "customer_id": int, "chance": float})
    filled.replace({"007": 7, "=Left": "'=Left"}).to_excel(book, index=False)
    assert answers(case.load(checked=str(book), drop=["note"])[1]) == TRUTH


def test_blank_and_deleted_lines_both_leave_the_rest_standing_for_more(case):
    kept = case.filled["row"].isin(["5", "8"])
    blanked = case.filled.assign(true_label=case.filled["true_label"].where(kept, ""))
    for filled in blanked, blanked.drop(columns="row_hash"), case.filled[kept]:
        data = case.back(filled)
        assert answers(data) == {3: "=Left", 6: "007"}
        assert_allclose(data.chances[[3, 6]], [0.25, 0.0625])
        assert "Of the 4 rows drawn in round 1, 2 are filled in" in data.notes[-1]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda f: f.assign(true_label=["007", "007", "Cafe", ""]), "Line 4: 'Cafe' is no class"),
        (lambda f: f.assign(true_label=""), "'true_label' is empty"),
        (lambda f: f.assign(chance="125"), "Line 2: Its chance must be"),
        (lambda f: f.assign(row_hash="1E+12"), "Line 2: '1E\\+12' is no row_hash"),
        (lambda f: f.drop(columns="true_label"), "column 'true_label'"),
        (lambda f: f[["note", "true_label"]], "needs a column 'row'"),
        (lambda f: pd.concat([f, f.assign(true_label="Café")]), "one row two true labels"),
        (lambda f: f.assign(row_hash="", customer_id="7"), "no row \\d+ with customer_id '7'"),
    ],
)
def test_a_mistake_is_named(case, change, said):
    with pytest.raises(UserError, match=f"to-check.csv could not be read: .*{said}"):
        case.back(change(case.filled))


def test_sorted_data_is_the_same_data(case):
    case.table[::-1].to_csv(case.path, index=False)
    data = case.back()
    assert answers(data) == {39 - row: label for row, label in TRUTH.items()}
    assert not any("changed" in note for note in data.notes)


def test_changed_data_is_noticed(case):
    case.table.loc[0, "kind"] = "Café"
    case.table.to_csv(case.path, index=False)
    assert "The data has changed since the sample was drawn" in case.back().notes[-1]
    case.table.loc[6, "note"] = "edited"
    case.table.to_csv(case.path, index=False)
    with pytest.raises(UserError, match=r"Line \d: The data has changed .* as row 8 was"):
        case.back()


def test_rows_without_chances_are_said_to_bias(case):
    data = case.back(case.filled[["row", "true_label"]])
    assert_array_equal(data.chances, 1)
    assert "biased" in data.notes[-1]


def test_two_rounds_are_unbiased_and_better_than_one():
    random = np.random.default_rng(0)
    doubt = random.random(1000) ** 2
    wrong, totals = random.random(1000) < doubt / 2, []
    for seed in range(300):
        lines, left, by_round = [], np.arange(1000), []
        for number in 1, 2:
            drawn = draw_rows(doubt[left], 50, 2 * seed + number)
            stamp = Stamp("", "", number, 50)
            lines += [Line(left[row], 0, chance, stamp) for row, chance in drawn.items()]
            left = np.delete(left, list(drawn))
            by_round.append(
                wrong[[line.position for line in lines]] @ (1 / combined_chances(lines))
            )
        totals.append(by_round)
    assert_allclose(np.mean(totals, axis=0), wrong.sum(), rtol=0.04)
    first, both = np.std(totals, axis=0)
    assert both < 0.8 * first
