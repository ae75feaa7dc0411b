"""The tree engine against brute force and scikit-learn."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from boostzoo import SAMME, AdaBoostMH, MartiBoost, SoftmaxBoost
from boostzoo.trees.binning import MISSING, Binner
from boostzoo.trees.cpu import grower, layout
from boostzoo.trees.learner import TreeLearner
from boostzoo.trees.tree import LEFT, Tree

BOOSTERS = [SAMME, AdaBoostMH, SoftmaxBoost, MartiBoost]


def random_codes(random, rows):
    """Dense, mostly-constant and constant features, some with missing values."""
    codes = random.integers(0, random.integers(1, 9, 7), (rows, 7))
    codes[random.random((rows, 7)) < random.choice([0, 0.7], 7)] = 3
    codes[random.random((rows, 7)) < random.choice([0, 0.2], 7)] = MISSING
    return np.asfortranarray(codes, np.uint8)


def every_split(codes):
    for column in codes.T:
        for cut in np.unique(column[column != MISSING]):
            for left in (column <= cut, (column <= cut) | (column == MISSING)):
                if left.any() and not left.all():
                    yield left


def gini_score(S):
    return (S.sum(axis=0) ** 2).sum() / S.sum()


def signed_score(S):
    return (S.sum(axis=0) ** 2 / np.maximum(np.abs(S).sum(axis=0), 1e-300)).sum()


@pytest.mark.parametrize("kind", ["classes", "signs", "pairs"])
@pytest.mark.parametrize("seed", range(12))
def test_every_split_is_the_best_of_all(kind, seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(layout, "_BLOCK_BYTES", 256)
        monkeypatch.setattr(layout, "_LEAST_HITS", 1)
    random = np.random.default_rng(seed)
    n, n_classes, depth = 150, [2, 3, 7, 11, 20, 40][seed // 2], 5
    codes, y, w = random_codes(random, n), random.integers(0, n_classes, n), random.random(n) + 0.01
    learner, score = TreeLearner(codes, depth, threads=1), signed_score
    for _ in range(2):  # the second tree reuses the first one's memory
        if kind == "classes":
            S, score = np.eye(n_classes)[y] * w[:, None], gini_score
            tree = learner.fit_classes(y, w, seed)
        elif kind == "signs":
            S = random.normal(size=(n, n_classes))
            tree = learner.fit_signs(S, seed)
        else:
            signed = w * random.choice([-1, 1], n)
            S = np.eye(n_classes)[y] * signed[:, None]
            tree = learner.fit_pairs(np.arange(n), y, signed, n_classes, seed)

    for level in range(depth):
        here, below = (Tree(tree.nodes, d, tree.values).apply(codes) for d in (level, level + 1))
        for node in np.unique(here):
            inside = S[here == node]
            scores = [
                score(inside[s]) + score(inside[~s]) for s in every_split(codes[here == node])
            ]
            if tree.nodes[node, LEFT] == node:
                assert not scores or score(inside) == pytest.approx(np.abs(inside).sum())
            else:
                left = below[here == node] == tree.nodes[node, LEFT]
                assert score(inside[left]) + score(inside[~left]) == pytest.approx(
                    max(scores), 1e-5
                )

    leaves = tree.apply(codes)
    for leaf in np.unique(leaves):
        total = S[leaves == leaf].sum(axis=0)
        expected = total.argmax() if kind == "classes" else np.where(total > 0, 1, -1)
        assert_array_equal(tree.values[leaf], expected)


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_matches_scikit_learns_when_no_value_shares_a_bin(seed):
    X, y = make_classification(250, 6, n_informative=4, n_classes=3, random_state=seed)
    w = np.random.default_rng(seed).random(250)
    ours = SAMME(1, max_depth=3, max_bins=255).fit(X, y, w)
    theirs = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y, w)
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("max_bins", [2, 5, 64, 255])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_codes_are_positions_among_the_edges(max_bins, dtype):
    random = np.random.default_rng(0)
    X = np.c_[random.normal(size=3000), random.integers(0, 4, 3000), np.ones(3000)].astype(dtype)
    X[:10] = np.nan
    binner = Binner.fit(X, max_bins, threads=1)
    codes = binner.transform(X, threads=1)
    assert (codes[:10] == MISSING).all()
    for j in range(3):
        assert_array_equal(codes[10:, j], np.searchsorted(binner.edges[j], X[10:, j]))
    assert [len(set(column)) for column in codes[10:].T] == [max_bins, min(4, max_bins), 1]
    assert np.bincount(codes[10:, 0]).max() <= 2990 / max_bins + 2


def test_a_common_value_leaves_the_other_bins_to_the_rest():
    X = np.r_[np.zeros(10_000), np.arange(1, 200)][:, None]
    assert len(np.unique(Binner.fit(X, 64, 1).transform(X, 1))) == 64


def test_values_that_float32_cannot_tell_apart_are_split():
    X = np.array([[1e15], [1e15 + 1], [1.0], [np.nextafter(1.0, 2)]])
    assert SAMME(max_depth=3).fit(X, [0, 1, 0, 1]).predict(X).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("booster", BOOSTERS)
def test_missing_values_can_be_the_signal(booster):
    X = [[1], [2], [np.nan], [np.nan]]
    assert booster(random_state=0).fit(X, [0, 0, 1, 1]).predict(X).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("booster", BOOSTERS)
@pytest.mark.parametrize("y", [[0, 0, 0, 1], [0, 1, 1, 1]])
def test_a_new_missing_value_follows_the_side_with_more_rows(booster, y):
    model = booster(random_state=0).fit([[1], [2], [3], [4]], y)
    assert model.predict([[np.nan]]) == y[1]


@pytest.fixture
def wide(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    X, y = make_classification(4000, 150, n_informative=30, n_classes=5, random_state=0)
    return np.where(X > 2.5, np.nan, X), y


@pytest.mark.parametrize("booster", BOOSTERS)
def test_any_number_of_threads_gives_the_same_model(booster, wide, monkeypatch):
    X, y = wide
    pools, pool = [], grower.thread_pool
    monkeypatch.setattr(
        grower, "thread_pool", lambda threads: pools.append(threads) or pool(threads)
    )
    one, *more = (booster(4, max_depth=7, random_state=1, n_jobs=n).fit(X, y) for n in (1, 2, 5))
    assert set(pools) == {1, 2, 5}
    for model in more:
        assert model.history_ == one.history_
        assert_array_equal(model.decision_function(X), one.decision_function(X))


def fit_votes(X, y):
    return SAMME(3, max_depth=5, random_state=0, n_jobs=2).fit(X, y).estimator_weights_.tolist()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_fits_work_in_threads_and_after_a_fork(wide):
    expected = fit_votes(*wide)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda _: fit_votes(*wide), range(3))) == [expected] * 3
    with multiprocessing.get_context("fork").Pool(1) as forked:
        assert forked.apply_async(fit_votes, wide).get(60) == expected


def test_a_histogram_past_the_limit_is_refused(monkeypatch, wide):
    monkeypatch.setattr(grower, "MAX_HISTOGRAM_BYTES", 1000)
    with pytest.raises(ValueError, match="Lower max_bins"):
        SAMME().fit(*wide)


def test_a_regression_tree_is_scikit_learns():
    random = np.random.default_rng(0)
    codes, weights = random.integers(0, 12, (400, 5), np.uint8), random.random(400)
    targets = np.sin(codes[:, 0]) * codes[:, 1] + random.normal(size=400)
    tree = TreeLearner(np.asfortranarray(codes), 3, 1).fit_values(targets, weights, seed=0)
    peer = DecisionTreeRegressor(max_depth=3).fit(codes, targets, weights)
    np.testing.assert_allclose(
        tree.predict(np.asfortranarray(codes)), peer.predict(codes), atol=1e-3
    )
