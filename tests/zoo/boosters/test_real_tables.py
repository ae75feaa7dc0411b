"""Every tree booster on what real tables hold: categories, tails, and mostly zeros."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from boostzoo import SAMME, AdaBoostMH, MartiBoost, NoiseAwareBoost, SoftmaxBoost

BINNED = [SAMME, AdaBoostMH, SoftmaxBoost, MartiBoost]
BOOSTERS = [*BINNED, NoiseAwareBoost]


def towns(n_rows, n_towns, n_classes):
    """Each town has a class. Two more columns, one of them of categories, mean nothing."""
    random = np.random.default_rng(0)
    town, class_of = random.integers(0, n_towns, n_rows), random.integers(0, n_classes, n_towns)
    X = pd.DataFrame({"town": town, "street": random.integers(0, 200, n_rows)}).astype("category")
    return X.assign(age=random.normal(size=n_rows)), class_of[town]


@pytest.mark.parametrize("booster", BOOSTERS)
@pytest.mark.parametrize("n_classes", [2, 5])
def test_one_of_300_towns_decides_the_class(booster, n_classes):
    X, y = towns(8000, 300, n_classes)
    model = booster(30, random_state=0).fit(X[:6000], y[:6000])
    assert model.score(X[6000:], y[6000:]) > 0.95


@pytest.mark.parametrize("booster", [SAMME, NoiseAwareBoost])
def test_tens_of_thousands_of_categories(booster):
    X, y = towns(210_000, 40_000, 2)
    model = booster(5, max_depth=3, random_state=0).fit(X[:200_000], y[:200_000])
    assert model.score(X[200_000:], y[200_000:]) > 0.95


def test_smoothing_keeps_rare_categories_from_hiding_a_true_cause():
    X, _ = towns(4000, 600, 2)
    y = X["age"] + 2 * np.random.default_rng(1).normal(size=4000) > 0
    smooth, raw = (
        SAMME(1, max_depth=1, category_smoothing=smoothing).fit(X[:2000], y[:2000])
        for smoothing in (1, 0)
    )
    assert smooth.score(X[2000:], y[2000:]) > 0.62 > 0.55 > raw.score(X[2000:], y[2000:])


@pytest.mark.parametrize("n_gaps", [0, 10])
def test_an_unseen_category_follows_the_gaps_or_else_the_heavier_side(n_gaps):
    X = pd.DataFrame({"colour": 30 * ["red", "green", "blue"] + n_gaps * [None]})
    model = SAMME(1, max_depth=1).fit(X, X["colour"].isin(["red", "blue"]))
    assert model.predict(pd.DataFrame({"colour": ["teal"]})) == (n_gaps == 0)


@pytest.mark.parametrize("booster", BOOSTERS)
@pytest.mark.parametrize("share", [0.005, 0.001])
def test_a_threshold_in_a_tail_is_found(booster, share):
    X = np.random.default_rng(0).normal(size=(220_000, 5))
    y = X[:, 0] > np.quantile(X[:, 0], 1 - share)
    model = booster(40, random_state=0).fit(X[:20_000], y[:20_000])
    found = model.predict(X[20_000:])
    assert found[y[20_000:]].mean() > 0.9
    assert y[20_000:][found].mean() > 0.8


@pytest.mark.parametrize("booster", BINNED)
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix])
def test_a_sparse_matrix_gives_the_model_of_its_dense_copy(booster, n_classes, form):
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 12)) * (random.random((600, 12)) < 0.3)
    y = np.digitize(X[:, :4].sum(axis=1), [-0.3, 0.3]) % n_classes
    X[random.random(X.shape) < 0.02] = np.nan
    dense, thin = (booster(8, random_state=0).fit(rows, y) for rows in (X, form(X)))
    assert thin.history_ == dense.history_
    for rows in X, form(X):
        assert_array_equal(thin.predict_proba(rows), dense.predict_proba(X))


def test_a_sparse_matrix_is_never_made_dense():
    n, random = 30_000, np.random.default_rng(0)
    y = random.integers(0, 2, n)
    columns = np.c_[y, random.integers(2, n, (n, 3))]
    X = sparse.csr_array((np.ones(4 * n), columns.ravel(), 4 * np.arange(n + 1)), shape=(n, n))
    SAMME(1, max_depth=2).fit(X[:50], y[:50]).predict(X[:50])  # loading code takes memory too
    tracemalloc.start()
    accuracy = SAMME(3, max_depth=2, n_jobs=1).fit(X, y).score(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert accuracy == 1
    assert peak < n * n / 10


def test_the_packed_trees_follow_the_fit_and_are_not_pickled():
    X, y = towns(500, 30, 3)
    model, y = SAMME(6, max_depth=2, random_state=0), np.where(X["age"] > 1, 0, y)
    as_it_grew = [model.predict_proba(X) for _ in model.fit_rounds(X, y)]
    assert_array_equal(as_it_grew, list(model.staged_predict_proba(X)))
    assert b"Forest" not in pickle.dumps(model)
    assert model.fit(X, (y + 1) % 3).score(X, (y + 1) % 3) > 0.8
