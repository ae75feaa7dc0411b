"""Groups and copies stay together in every split."""

import numpy as np
import pytest
from scipy import sparse

import boostzoo
from boostbench.planning import plugins
from boostzoo.data.copies import find_copies
from boostzoo.data.folds import Splitter


def parted(groups, parts):
    return len(set(zip(groups, parts, strict=True))) > len(set(groups))


@pytest.mark.parametrize("seed", range(20))
def test_splits_keep_groups_whole_and_every_class_in_training(seed):
    random = np.random.default_rng(seed)
    n = random.integers(300, 2000)
    groups = random.integers(0, n // random.integers(1, 6), n)
    y = random.choice(3, n, p=[0.7, 0.2, 0.1])[groups]
    splitter = Splitter(random.normal(size=(n, 2)), y, groups)
    folds, out = splitter.folds(5, seed), splitter.hold_out(0.3, seed)
    assert not parted(groups, folds)
    assert not parted(groups, out)
    assert np.bincount(folds) / n == pytest.approx([0.2] * 5, abs=0.04)
    assert np.bincount(y[out]) / np.bincount(y) == pytest.approx([0.3] * 3, abs=0.12)
    assert (splitter.folds(5, seed + 1) != folds).any()


def test_a_class_of_one_row_is_never_held_out():
    y = np.r_[np.zeros(7, int), np.arange(1, 30)]
    assert set(y[~Splitter(np.arange(36), y).hold_out(0.5, 0)]) == set(y)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_array])
def test_a_doubled_table_of_continuous_values_is_grouped(form):
    X = np.random.default_rng(0).normal(size=(500, 4)).round(2)
    X[::7, 0] = np.nan
    assert find_copies(form(np.vstack([X, X]))).tolist() == [*range(500)] * 2


def test_a_copy_joins_the_groups_that_it_is_in():
    X = np.random.default_rng(0).normal(size=(60, 3))
    X[59] = X[0]
    splitter = Splitter(X, np.arange(60) % 2, np.arange(60) // 3)
    assert splitter.n_groups == 19
    assert len(set(splitter.groups[[0, 1, 2, 57, 58, 59]])) == 1


@pytest.mark.parametrize("columns", [3, 9])
@pytest.mark.parametrize("repeats", [1, 10])
def test_rows_that_chance_makes_equal_are_not_copies(columns, repeats):
    X = np.random.default_rng(0).integers(0, 2, (2000, columns))
    X = np.hstack([X, *[X[:, :3]] * (repeats - 1)]) if columns == 3 else X
    assert len(set(find_copies(X))) == 2000


@pytest.mark.parametrize("booster", ["samme", "noise-aware"])
def test_xor_of_binary_columns_is_still_learnt(booster):
    X = np.random.default_rng(0).integers(0, 2, (2000, 3))
    y = X[:, 0] ^ X[:, 1]
    out = Splitter(X, y).hold_out(0.3, 0)
    model = plugins.build(booster, {"random_state": 0}, 30).fit(X[~out], y[~out])
    assert model.score(X[out], y[out]) == 1


@pytest.mark.parametrize("exact", [True, False], ids=["copies", "groups"])
def test_the_noise_is_found_though_every_row_comes_twice(exact):
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 4))
    y = (X[:, 0] > 0) ^ (random.random(600) < 0.2)
    twice = np.vstack([X, X if exact else X + 1e-6])
    groups = None if exact else [f"customer {n}" for n in range(600)] * 2
    model = boostzoo.NoiseAwareBoost(100, random_state=0).fit(twice, np.r_[y, y], groups=groups)
    assert model.noise_rate_ == pytest.approx(0.2, abs=0.05)


def test_networks_hold_out_whole_groups():
    X, groups = np.random.default_rng(0).normal(size=(200, 2)), np.arange(200) // 4
    model = boostzoo.PlainEnsemble(1, epochs=1).fit(X, groups % 2, groups=groups)
    assert model.trained_on_.sum() == 180
    assert not parted(groups, model.trained_on_)
