"""`boostbench predict` gives the booster's own predictions, or says why it cannot."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from customers import QUICK, SAVERS, customers, german, written
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from PIL import Image
from sklearn.datasets import dump_svmlight_file, load_iris

import boostzoo
from boostbench.data import own_files
from boostbench.data.formats import delimited
from boostzoo.data.images import ImageFiles

NEW = customers(60, seed=1).drop(columns="left")


def assert_is_the_boosters(X, tolerance=0):
    booster, found = boostzoo.load("m/booster.pkl"), written()
    assert_array_equal(found["prediction"], booster.predict(X))
    p = found[[f"p_{name}" for name in booster.classes_]]
    assert_allclose(p, booster.predict_proba(X), rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", SAVERS)
def test_the_training_file_in_every_format(name, command):
    SAVERS[name](table := customers(), Path(name))
    command(f"fit {name} --target left {QUICK} --out m")
    assert "gaps" not in command(f"predict m {name} --out out.csv")
    data = own_files.read([Path(name)], target="left")
    assert {column.kind for column in data.columns.features} == {
        "number",
        "category",
        "date",
        "time",
    }
    assert_is_the_boosters(data.rows(slice(None)))
    assert_array_equal(written()["row"], data.places)
    assert_array_equal(written()["customer_id"], table["customer_id"])


@pytest.mark.parametrize("name", SAVERS)
def test_another_format_order_and_further_columns_change_nothing(name, predict):
    expected = predict(NEW)[0].drop(columns="row")
    reordered = NEW.assign(further="a").iloc[:, ::-1]
    assert_frame_equal(predict(reordered, save=SAVERS[name], name=name)[0].iloc[:, 1:], expected)


def test_names_may_be_respelled_but_one_column_never_stands_for_another(command):
    table = customers().rename(columns={"spend": "the_X", "visits": "the_x"})
    table.to_csv("t.csv", index=False)
    command(f"fit t.csv --target left {QUICK} --out m")
    table.rename(columns={"the_X": "The X", "customer_id": "Customer Id"}).to_csv("new.csv")
    command("predict m new.csv --out out.csv")
    assert_is_the_boosters(table)
    assert "customer_id" in written()
    table.drop(columns="the_X").to_csv("new.csv")
    with pytest.raises(SystemExit, match="no column 'the_X'"):
        command("predict m new.csv")


def test_a_row_with_no_values_is_said(predict):
    units = pd.DataFrame({"spend": ["-"]})
    assert "nothing to predict from: 1, from row 2." in predict(pd.concat([units, NEW]))[1]


def test_batches_change_nothing(predict, monkeypatch):
    table = NEW.assign(city=NEW["city"].mask(NEW.index % 20 == 3, "Rome"))
    expected = predict(table)
    monkeypatch.setattr(delimited, "_BLOCK", 1)
    monkeypatch.setattr(delimited, "_BLOCK_PER_COLUMN", 40)
    monkeypatch.setattr("boostbench.deployment.predictions_file._VALUES_AT_ONCE", 30)
    assert_frame_equal((found := predict(table))[0], expected[0])
    assert found[1] == expected[1]


def test_unread_cells_are_gaps_and_are_counted_by_column(predict):
    odd, blank = NEW.astype(str), NEW.astype(str)
    changes = {"city": ([3, 9], "Rome"), "visits": ([5], "many"), "spend": ([7], "inf")}
    for name, (rows, text) in changes.items():
        odd.loc[rows, name], blank.loc[rows, name] = text, ""
    found, said = predict(odd)
    assert_frame_equal(found, predict(blank)[0])
    for line in "city new category Rome 5 2", "visits not a number many 7 1", "number inf 9 1":
        assert line in said


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (NEW.drop(columns=["spend", "city"]), "no column 'spend', 'city'. It has: customer_id,"),
        (NEW.assign(since=45292), "row 2, '45292' looks like a spreadsheet's number for a day"),
        (NEW.assign(since="01/02/2021"), "day first or with the month first. Give --date-format"),
        (NEW.assign(visits="5 kg"), "'5 kg' is not a number .* nor is most of that column"),
        (NEW.assign(share=12), "'12' has no %"),
        (NEW[:0], "has no rows"),
    ],
)
def test_what_is_refused_leaves_the_last_predictions(table, message, predict):
    Path("out.csv").write_text("earlier")
    with pytest.raises(SystemExit, match=message):
        predict(table)
    assert Path("out.csv").read_text() == "earlier"


def test_types_that_differ_from_training_are_refused(predict):
    for column, message in ("since", "number for a day"), ("visits", "holds dates, but numbers"):
        swapped = NEW.assign(**{column: NEW["since"] if column == "visits" else 45292.5})
        with pytest.raises(SystemExit, match=message):
            predict(swapped, save=SAVERS["t.xlsx"], name="t.xlsx")


def test_the_file_or_an_option_settles_its_notation(predict):
    found, said = predict(NEW, date_format="%m/%d/%Y")
    assert_frame_equal(found, predict(NEW)[0])
    assert "dates are read with the month first" in said

    table = NEW.assign(spend=1.25, noise=0, since=pd.Timestamp("2021-02-01"))
    unclear = table.assign(spend="1,250", since="01/02/2021")
    with pytest.raises(SystemExit, match=r"'1,250' could be written .* Give --decimal"):
        predict(unclear, "--date-format %d/%m/%Y", sep=";")
    told = predict(unclear, "--decimal , --date-format %d/%m/%Y", sep=";")[0]
    assert_frame_equal(told, predict(table)[0])


def test_one_slip_does_not_change_how_a_whole_column_is_read(predict):
    table = NEW.assign(spend=["1,5"] + ["12.345"] * 59, noise=0)
    with pytest.raises(SystemExit, match=r"decimal commas or as in training\. Give --decimal"):
        predict(table)


def test_a_notation_that_shows_late_is_not_changed_midway(command, monkeypatch):
    german(customers(), Path("t.csv"))
    command(f"fit t.csv --target left {QUICK} --out m")
    monkeypatch.setattr(delimited, "_BLOCK", 1)
    monkeypatch.setattr(delimited, "_BLOCK_PER_COLUMN", 40)
    german(NEW.assign(since=["01/02/2021"] * 40 + ["01/13/2021"] * 20), Path("new.csv"))
    with pytest.raises(
        SystemExit, match=r"may be written with the month first\. Give --date-format"
    ):
        command("predict m new.csv")


def test_ids_stay_as_written_and_run_no_formula(predict):
    ids = ["007", "=1+1", "NA", "-5", "1e3"]
    predict(NEW[:5].assign(customer_id=ids))
    found = pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    assert found["customer_id"].tolist() == ["007", "'=1+1", "NA", "-5", "1e3"]
    assert "the rows have no id" in predict(NEW.drop(columns="customer_id"))[1]
    assert predict(NEW.assign(Row=7), "--id Row")[0].columns[1] == "Row (data)"
    with pytest.raises(SystemExit, match="Unknown column 'client'"):
        predict(NEW, "--id client")


def test_with_no_header_the_target_may_be_left_out(command):
    table = customers()[["visits", "left", "spend", "noise"]]
    table.to_csv("t.csv", index=False, header=False)
    command(f"fit t.csv --no-header --target 2 {QUICK} --out m")
    X = own_files.read([Path("t.csv")], target="2", header=False).rows(slice(None))
    for rows in table, table.drop(columns="left"):
        rows.to_csv("new.csv", index=False, header=False)
        command("predict m new.csv --out out.csv")
        assert_is_the_boosters(X)
    table[["visits", "spend"]].to_csv("new.csv", index=False, header=False)
    with pytest.raises(SystemExit, match="must have the 4 of the training file"):
        command("predict m new.csv")


def test_a_file_of_one_column(command):
    customers()[["city", "left"]].to_csv("t.csv", index=False)
    command(f"fit t.csv --target left {QUICK} --out m")
    NEW[["city"]].to_csv("new.csv", index=False)
    command("predict m new.csv --out out.csv")
    assert_is_the_boosters(NEW)


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_counts_features_as_in_training(zero_based, command):
    X, y = load_iris(return_X_y=True)
    dump_svmlight_file(X, y, "t.svm", zero_based=zero_based)
    command(f"fit t.svm {QUICK} --out m")
    X[:, 0] = 0  # so the new file does not show where its features start
    dump_svmlight_file(X, y, "new.svm", zero_based=zero_based)
    lines = Path("new.svm").read_text().splitlines()
    Path("bare.svm").write_text("".join(f"{line[2:]} 9:1\n" for line in lines))
    for name in "new.svm", "bare.svm":
        command(f"predict m {name} --out out.csv")
        assert_is_the_boosters(X)


def test_arrays(command):
    X, y = load_iris(return_X_y=True)
    np.savez("t.npz", X=X, y=y)
    np.savez("new.npz", X=X)
    np.savetxt("new.csv", X, delimiter=",")
    command(f"fit t.npz {QUICK} --out m")
    for given in "t.npz", "new.npz", "new.csv --no-header":
        command(f"predict m {given} --out out.csv")
        assert_is_the_boosters(X)


@pytest.mark.parametrize("embeds", [True, False])
def test_a_folder_of_images(embeds, command, tiny_backbone):
    from mlflow.pyfunc import load_model

    random = np.random.default_rng(0)
    paths = [Path("photos", name, f"{n}.png") for name in ("dark", "light") for n in range(10)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        shade = 128 * (path.parent.name == "light")
        Image.fromarray(random.integers(128, size=(8, 8, 3), dtype=np.uint8) + shade).save(path)
    options = f"--embed {tiny_backbone} --booster linear" if embeds else f"--embed none {QUICK}"
    command(f"fit photos {options} --out m")
    command("predict m photos --out out.csv")
    assert written()["row"].tolist() == [f"{path.parent.name}/{path.name}" for path in paths]
    assert_is_the_boosters(ImageFiles.scan(paths), tolerance=1e-6)
    served = load_model("m").predict(pd.DataFrame({"image": map(Path.read_bytes, paths)}))
    assert_frame_equal(served, written().drop(columns="row"), check_dtype=False)


def test_data_of_the_wrong_kind_or_place(command, churn_model):
    np.savez("t.npz", X=np.zeros((2, 9)))
    NEW.to_csv("new.csv")
    for arguments, message in {
        f"{churn_model} t.npz": "finds its columns by their names",
        f"{churn_model} .": "not fitted to image files",
        f"{churn_model} new.csv --out new.csv": "is the data itself",
        f"{churn_model} new.csv --out p.xlsx": "must end in .csv",
        ". new.csv": "is not a model's folder",
    }.items():
        with pytest.raises(SystemExit, match=message):
            command(f"predict {arguments}")
