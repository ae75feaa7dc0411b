"""The manual's walk-through runs as it is written, with no mirror and no network."""

from importlib import import_module
from pathlib import Path


def test_from_a_file_to_predictions(command, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "docs")
    page, names = import_module("walk_through"), {}
    page.follow(command, names)
    assert all(Path(path).exists() for path in page.PICTURES)
    assert (len(names["missed"]), len(names["old"])) == (55, 449)  # as the page says

    found = names["found"]
    is_malignant = found["patient_id"].map(names["truth"]) == "malignant"
    flagged = found["prediction"] == "malignant"
    assert flagged[is_malignant].mean() > 0.85  # though a third were hidden in training
    assert flagged[~is_malignant].mean() < 0.5
