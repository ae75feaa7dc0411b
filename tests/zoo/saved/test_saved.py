"""Models of earlier releases predict as they did."""

import pickle
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris

import boostzoo

ARCHIVE = Path(__file__).parents[2] / "fixtures" / "kept-models.tar.xz"
with tarfile.open(ARCHIVE) as archive:
    NAMES = sorted(Path(name).stem for name in archive.getnames() if name.endswith(".pickle"))


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("kept"), filter="data")
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_a_model_of_format_1_predicts_as_it_did(name, kept, tmp_path):
    if name in ("lightgbm", "xgboost", "catboost"):
        pytest.importorskip(name)
    X = pd.read_csv(kept / "table.csv", parse_dates=["joined"]).drop(columns="plan")
    X = load_digits().images[:60] if name == "digits-cnn" else X
    expected, model = np.load(kept / "predictions.npz"), boostzoo.load(kept / f"{name}.pickle")
    (tmp_path / "again").write_bytes(pickle.dumps(model))
    for loaded in model, boostzoo.load(tmp_path / "again"):
        assert_array_equal(loaded.predict(X).astype(str), expected[f"{name}.labels"])
        if name != "forest":  # it gave one-hot labels then, and gives its own probabilities now
            assert_allclose(loaded.predict_proba(X), expected[name], atol=1e-5)
    assert type(clone(model)) is type(model)


@pytest.mark.parametrize("name", ["two-classes", "three-classes"])
def test_a_noise_aware_booster_of_format_2_predicts_as_it_did(name, tmp_path):
    with tarfile.open(ARCHIVE.with_name("noise-aware-2.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    model, X = boostzoo.load(tmp_path / f"{name}.pickle"), pd.read_csv(tmp_path / "table.csv")
    stages = list(model.staged_predict_proba(X))
    assert_allclose(stages, np.load(tmp_path / f"{name}.npy"), atol=1e-5)
    assert len(model.label_doubt_) == 150


def test_what_is_no_model_of_ours_is_named(tmp_path, monkeypatch):
    model, path = boostzoo.SAMME(2).fit(*load_iris(return_X_y=True)), tmp_path / "model"
    with monkeypatch.context() as patch:
        patch.setattr("boostzoo.base.MODEL_FORMAT", 99)
        later = pickle.dumps(model)
    contents = {"format 99": later, "damaged": later[:500], "holds a dict": pickle.dumps({})}
    for said, content in contents.items():
        path.write_bytes(content)
        with pytest.raises(ValueError, match=said):
            boostzoo.load(path)
