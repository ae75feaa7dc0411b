"""Values to codes: even bins, tails, rare values, categories and sparse matrices."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from boostzoo import SAMME
from boostzoo.trees import binning
from boostzoo.trees.binning import Binner
from boostzoo.trees.codes import MISSING


def fit(X, y=None, max_bins=64, n_categories=None):
    y = np.zeros(X.shape[0], int) if y is None else y.astype(int)
    n_categories = np.zeros(X.shape[1], int) if n_categories is None else np.array(n_categories)
    return Binner.fit(X, y, n_categories, max_bins, threads=1)


@pytest.mark.parametrize("max_bins", [2, 5, 64, 255])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_codes_are_positions_among_the_edges(max_bins, dtype):
    random = np.random.default_rng(0)
    X = np.c_[random.normal(size=9000), random.integers(0, 4, 9000), np.ones(9000)].astype(dtype)
    X[:10] = np.nan
    binner = fit(X, max_bins=max_bins)
    codes = binner.transform(X, threads=1)
    assert (codes[:10] == MISSING).all()
    for j, edges in enumerate(np.split(binner.tables, binner.starts[1:-1])):
        assert_array_equal(codes[10:, j], 1 + np.searchsorted(edges, X[10:, j]))
    assert [len(set(column)) for column in codes[10:].T] == [max_bins, min(4, max_bins), 1]
    assert np.bincount(codes[10:, 0]).max() <= 1.1 * 9000 / max_bins + 2


def test_a_common_value_leaves_the_other_bins_to_the_rest():
    X = np.r_[np.zeros(10_000), np.arange(1, 200)][:, None]
    assert len(np.unique(fit(X).transform(X, 1))) >= 60


def test_values_that_float32_cannot_tell_apart_are_split():
    X = np.array([[1e15], [1e15 + 1], [1.0], [np.nextafter(1.0, 2)]])
    assert SAMME(max_depth=3).fit(X, [0, 1, 0, 1]).predict(X).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("first", "stop"), [(0, 13), (19_973, 20_000), (7_777, 20_000), (12_345, 12_365)]
)
def test_no_bin_straddles_the_place_where_the_class_changes(first, stop):
    ranks = np.random.default_rng(0).permutation(20_000)
    X, y = np.exp(ranks / 2000)[:, None], (first <= ranks) & (ranks < stop)
    codes = fit(X, y).transform(X, 1)[:, 0]
    assert not set(codes[y]) & set(codes[~y])


def test_a_rare_value_that_decides_the_class_gets_a_bin_of_its_own():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(50_000, 1)), random.random(50_000) < 0.5
    X[:50], y[:50] = 0.123, True
    codes = fit(X, y).transform(X, 1)[:, 0]
    assert codes[0] not in codes[50:]


def test_labels_of_no_meaning_move_hardly_any_edge():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(5000, 100)), random.integers(0, 3, 5000)
    moved = (fit(X, y).tables != fit(X).tables).reshape(100, -1).any(axis=1)
    assert moved.sum() <= 3


def test_categories_are_numbered_from_the_commonest_and_the_unseen_are_gaps():
    binner = fit(np.array([[2.0], [2], [0], [np.nan], [3], [3], [3]]), n_categories=[5])
    codes = binner.transform(np.array([[3.0], [2], [0], [1], [np.nan], [5], [-1]]), 1)
    assert codes[:, 0].tolist() == [1, 2, 3, *4 * [MISSING]]


def test_among_many_categories_the_rarest_are_gaps(monkeypatch):
    X = np.r_[np.arange(400), np.arange(300), np.arange(100)].astype(float)[:, None]
    assert fit(X, n_categories=[400]).n_categories.tolist() == [300, 0]
    monkeypatch.setattr(binning, "MAX_CATEGORIES", 100)
    codes = fit(X, n_categories=[400]).transform(X[:400], 1)[:, 0]
    assert codes.tolist() == [*range(1, 101), *300 * [MISSING]]


def test_many_categories_get_a_second_column_that_orders_them_by_count():
    X = np.arange(100.0).repeat(np.arange(100) + 1)[:, None]
    codes = fit(X, max_bins=8, n_categories=[100]).transform(X, 1)[:, 1].astype(int)
    assert (np.diff(codes) <= 0).all()
    assert np.bincount(codes)[1:] == pytest.approx(8 * [len(X) / 8], abs=100)


def test_a_sparse_matrix_with_repeated_entries_is_read_as_their_sums_and_left_alone():
    X = sparse.csr_array(([1.0, 2, 5, 3], [1, 1, 0, 1], [0, 3, 4, 4]), shape=(3, 2))
    codes = fit(X).transform(X, 1)
    assert codes.stored[0, 1] == codes.stored[1, 1] > codes.zeros[1]
    assert X.data.tolist() == [1, 2, 5, 3]
