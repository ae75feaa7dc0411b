"""Networks kept in model format 2, before they stopped early, predict as they did."""

import tarfile
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_digits

import boostzoo


def test_networks_of_format_2_predict_as_they_did_and_can_be_refitted(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "fixtures" / "networks-2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    model, digits = boostzoo.load(tmp_path / "class-weighted.pickle"), load_digits()
    expected = np.load(tmp_path / "probabilities.npy")
    assert_allclose(model.predict_proba(digits.images[300:340]), expected, atol=1e-5)
    assert len(clone(model).fit(digits.images[:100], digits.target[:100]).estimators_) == 2
