"""From a file to its audit, a checked sample and a comparison, as a user goes."""

import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from boostbench import cli

N_ROWS = 400


def read_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", shlex.split(line))
        cli.main()
        return capsys.readouterr().out

    return run


@pytest.fixture
def truth(command):
    """By id. A third of the positives of "my rows.csv" are hidden."""
    random = np.random.default_rng(0)
    x, ids = (
        random.normal(size=(N_ROWS, 2)),
        [f"00420042{n:03}" for n in random.permutation(N_ROWS)],
    )
    true = np.where(x[:, 0] > 0.3, "<b>left", "stayed")
    given = np.where(random.random(N_ROWS) < 1 / 3, "stayed", true)
    towns = np.where(x[:, 1] > 0, "Uptown", "Downtown")
    table = {"customer_id": ids, "a": x[:, 0], "town": towns, "label": given}
    pd.DataFrame(table).to_csv("my rows.csv", index=False)
    return pd.Series(true, ids)


def fill_in(path, truth):
    sample = read_text(path)
    sample["true_label"] = truth[sample["customer_id"]].str.upper().to_numpy()
    sample.sort_values("a").to_csv(path, sep=";", index=False)
    return Path(path).read_bytes()


def last_command(said):
    return said.strip().splitlines()[-1]


def test_two_rounds_of_checking(command, truth):
    out, rows = Path("results/audit-my-rows.csv"), read_text("my rows.csv")
    wrong = rows["label"] != truth.to_numpy()
    first = "boostbench audit 'my rows.csv' --target label --sample 100"
    said = command(first)
    assert "The labels alone cannot tell" in said
    labels = read_text(out / "labels.csv")
    assert list(labels) == ["row", "customer_id", "label", "likelier_label", "doubt"]
    assert labels[["customer_id", "label"]].equals(rows[["customer_id", "label"]])
    assert labels["row"].astype(int).tolist() == list(range(2, N_ROWS + 2))
    assert "<b>left" not in (page := (out / "audit.html").read_text())
    assert "&lt;b&gt;left" in page

    filled, widths = fill_in(out / "to-check.csv", truth), []
    assert "An edited to-check.csv is there" in command(first)
    for checked in 100, 300:
        said = command(last_command(said))
        summary = json.loads((out / "audit.json").read_text())
        assert summary["checked_rows"] == checked
        assert summary["noise_low"] <= wrong.mean() <= summary["noise_high"]
        widths.append(summary["noise_high"] - summary["noise_low"])
        fill_in(shlex.split(last_command(said))[-1], truth)
    assert (out / "to-check.csv").read_bytes() == filled
    assert widths[1] < widths[0]
    assert summary["classes"] == ["<b>left", "stayed"]
    hidden = wrong.sum() / (truth == "<b>left").sum()
    assert np.array(summary["noise_matrix"])[:, 1] == pytest.approx([hidden, 1], abs=0.1)
    assert read_text(out / "labels.csv")["doubt"].astype(float)[wrong].mean() > 0.6


def test_a_run_scores_on_true_labels_and_tells_mlflow_nothing_of_the_rows(command, truth):
    command("boostbench audit 'my rows.csv' --target label --out out")
    fill_in("out/to-check.csv", truth)
    reading = "'my rows.csv' --target label --checked out/to-check.csv --missing=-9"
    options = "--booster commonest-class --booster noise-aware --noise 0 --jobs 1 --out out"
    said = command(f"boostbench run {reading} {options}")
    assert shlex.split(last_command(said)) == shlex.split(
        "boostbench fit 'my rows.csv' --target label --checked out/to-check.csv --missing=-9 "
        "--booster noise-aware --metric error"
    )
    estimates = said.partition("True-label error in %, as estimated")[2]
    low, high = map(float, re.search(r"commonest-class .*\((.+)–(.+)\)", estimates).groups())
    as_given = 100 * (read_text("my rows.csv")["label"] != "stayed").mean()
    assert as_given < low < 100 * (truth != "stayed").mean() < high
    stored = pd.read_csv("out/true-labels.csv", index_col=["metric", "booster"])
    assert stored.loc["error", "commonest-class"]["high"] == pytest.approx(high, abs=0.01)

    uploaded = [path for path in Path("mlruns").rglob("*") if path.is_file()]
    assert {"report.html", "errors.csv", "summary.png"} < {path.name for path in uploaded}
    assert "doubtful-rows.csv" not in {path.name for path in uploaded}
    in_mlflow = b"".join(path.read_bytes() for path in [*uploaded, Path("mlflow.db")])
    assert b"true_test_error_pct" in Path("mlflow.db").read_bytes()
    for private in "stayed", "customer_id", "doubts most":
        assert private in Path("out/report.html").read_text()
    for private in "stayed", "customer_id", "doubts most", "00420042", "Uptown":
        assert private.encode() not in in_mlflow


@pytest.mark.parametrize("name", ["labels.csv", "audit.html"])
def test_a_file_that_is_not_an_audits_is_not_replaced(command, truth, name):
    Path(name).write_text("mine")
    with pytest.raises(SystemExit, match=f"This would replace {name}"):
        command("boostbench audit 'my rows.csv' --target label --out .")
    assert Path(name).read_text() == "mine"


def test_an_image_folder(command, tiny_backbone):
    random = np.random.default_rng(0)
    for number in range(60):
        folder = Path("photos", "dark" if (number < 30) != (number == 7) else "light")
        folder.mkdir(parents=True, exist_ok=True)
        image = random.integers(0, 80, (16, 16, 3), np.uint8) + 160 * (number >= 30)
        Image.fromarray(image).save(folder / f"{number}.png")
    said = command(f"boostbench audit photos --embed {tiny_backbone} --sample 60 --out out")
    labels = pd.read_csv("out/labels.csv").sort_values("doubt")
    assert labels.iloc[-1].tolist()[:3] == ["light/7.png", "light", "dark"]
    assert '<img alt="light/7.png" src="data:image/jpeg' in Path("out/audit.html").read_text()

    sample = read_text("out/to-check.csv")
    true = sample["label"].mask(sample["row"] == "light/7.png", "dark")
    sample.assign(true_label=true).to_csv("out/to-check.csv", index=False)
    assert "1.7% of the labels are wrong" in command(last_command(said))
    Image.new("RGB", (16, 16)).save("photos/light/7.png")
    with pytest.raises(SystemExit, match=r"The data has changed .* light/7\.png"):
        command(last_command(said))
