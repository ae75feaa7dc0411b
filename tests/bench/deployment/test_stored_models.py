"""Model folders that a release wrote predict as they did, in `predict` and in MLflow.

The archive has a folder for each model, `new.csv`, and each model's predictions for that file.
"""

import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from customers import written
from pandas.testing import assert_frame_equal

from boostbench.deployment.card import Card

ARCHIVE = Path(__file__).parents[2] / "fixtures" / "model-folders.tar.xz"


@pytest.mark.parametrize("name", ["noise-aware", "samme"])
def test_a_folder_of_format_1(name, command):
    from mlflow.pyfunc import load_model

    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(filter="data")
    expected = written(f"{name}.csv")
    command(f"predict {name} new.csv --out out.csv")
    assert_frame_equal(written(), expected)
    served = load_model(name).predict(pd.read_csv("new.csv", dtype=str))
    assert_frame_equal(served, expected[served.columns], check_dtype=False)

    stored = json.loads(Path(name, "model.json").read_bytes())
    assert Card.read(Path(name)).model_dump(mode="json", include=set(stored)) == stored
