"""Rows as a network reads them."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from boostzoo import PlainEnsemble
from boostzoo.nets.scaling import MOST_CATEGORIES, Scaler


def test_numbers_are_standardised_and_categories_one_hot():
    random = np.random.default_rng(0)
    X = np.c_[random.integers(0, 4, 50), random.normal(5, 2, 50), random.integers(0, 3, 50)]
    scaler = Scaler.fit(X, (3,), n_categories=np.array([4, 0, 3]))
    numbers = StandardScaler().fit_transform(X[:, [1]])
    indicators = OneHotEncoder(sparse_output=False).fit_transform(X[:, [0, 2]])
    assert_allclose(scaler.transform(X), np.c_[numbers, indicators], atol=1e-6)
    assert_array_equal(scaler.transform(np.array([[np.nan, np.nan, 7]])), np.zeros((1, 8)))


def test_of_thousands_of_categories_the_commonest_get_inputs():
    X = np.r_[np.arange(5000), [4321] * 3][:, None].astype(float)
    encoded = Scaler.fit(X, (1,), n_categories=np.array([5000])).transform(X)
    assert encoded.shape == (len(X), MOST_CATEGORIES)
    assert encoded[-1].sum() == 1


def test_a_network_learns_a_class_that_no_order_of_the_towns_gives():
    random = np.random.default_rng(0)
    town, class_of_town = random.integers(0, 100, 2000), random.integers(0, 2, 100)
    X = pd.DataFrame({"town": [f"town {n}" for n in town], "noise": random.normal(size=2000)})
    y = class_of_town[town]
    model = PlainEnsemble(1, epochs=5, random_state=0, device="cpu").fit(X[:1500], y[:1500])
    assert model.score(X[1500:], y[1500:]) > 0.98
    assert_allclose(model.mean_[1], X["noise"][:1500].mean())
