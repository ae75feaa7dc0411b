"""The tree engine against brute force and scikit-learn."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from boostzoo import SAMME, AdaBoostMH, MartiBoost, SoftmaxBoost
from boostzoo.trees import criteria
from boostzoo.trees.codes import CODE, MISSING
from boostzoo.trees.cpu import grower, growing, layout
from boostzoo.trees.cpu.backend import CpuBackend
from boostzoo.trees.learner import TreeLearner
from boostzoo.trees.nodes import BY_SET, CUT, FEATURE, GAPS_RIGHT, KIND, LEFT
from boostzoo.trees.tree import Forest

BOOSTERS = [SAMME, AdaBoostMH, SoftmaxBoost, MartiBoost]
CPU = CpuBackend(threads=1)


@pytest.fixture(autouse=True)
def two_classes_always_take_two_sums(monkeypatch):
    monkeypatch.setattr("boostzoo.trees.learner._TALL", 0)


def random_codes(random, rows, features=7, most=8):
    """Dense, mostly-constant and constant features, some with gaps."""
    codes = 1 + random.integers(0, random.integers(1, most + 1, features), (rows, features))
    codes[random.random(codes.shape) < random.choice([0, 0.7], features)] = 3
    codes[random.random(codes.shape) < random.choice([0, 0.2], features)] = MISSING
    return np.asfortranarray(codes, CODE)


def every_split(codes, n_categories):
    for column, is_categorical in zip(codes.T, n_categories, strict=True):
        values, gaps = np.unique(column), column == MISSING
        if is_categorical:
            sets = product([False, True], repeat=len(values))
            sides = [np.isin(column, values[list(chosen)]) for chosen in sets]
        else:
            sides = [(column <= cut) ^ flip for cut in values for flip in (False, gaps)]
        yield from (left for left in sides if left.any() and not left.all())


def gini_score(S):
    return (S.sum(axis=0) ** 2).sum() / S.sum()


def signed_score(S):
    return (S.sum(axis=0) ** 2 / np.maximum(np.abs(S).sum(axis=0), 1e-300)).sum()


def check_against_brute_force(kind, codes, n_categories, n_classes, seed, depth):
    random, n = np.random.default_rng(seed), len(codes)
    n_labels = criteria.Signs.for_classes(n_classes).n_labels
    learner = TreeLearner(CPU, codes, n_categories, depth, category_smoothing=0)
    w, score = random.random(n) + 0.01, signed_score
    for _ in range(2):  # the second tree reuses the first one's memory
        if kind == "classes":
            y = random.integers(0, n_classes, n)
            S, score = np.eye(n_classes)[y] * w[:, None], gini_score
            tree = learner.fit_classes(y, w, seed)
        elif kind == "signs":
            S = random.normal(size=(n, n_labels))
            tree = learner.fit_signs(S, seed)
        else:
            labels, signed = random.integers(0, n_classes, n), w * random.choice([-1, 1], n)
            pairs = np.eye(n_classes)[labels] * signed[:, None]
            S = np.diff(pairs) if n_classes == 2 else pairs
            tree = learner.fit_pairs(np.arange(n), labels, signed, n_classes, seed)

    for level in range(depth):
        here, below = (replace(tree, depth=d).apply(codes) for d in (level, level + 1))
        for node in np.unique(here):
            inside, splits = S[here == node], every_split(codes[here == node], n_categories)
            scores = [score(inside[left]) + score(inside[~left]) for left in splits]
            if tree.nodes[node, LEFT] == node:
                assert not scores or score(inside) == pytest.approx(np.abs(inside).sum())
            else:
                left = below[here == node] == tree.nodes[node, LEFT]
                found = score(inside[left]) + score(inside[~left])
                assert found == pytest.approx(max(scores), 1e-5)

    leaves = tree.apply(codes)
    for leaf in np.unique(leaves):
        total = (pairs if kind == "pairs" else S)[leaves == leaf].sum(axis=0)
        expected = total.argmax() if kind == "classes" else np.where(total > 0, 1, -1)
        assert_array_equal(tree.values[leaf], expected)
    return tree


@pytest.mark.parametrize("kind", ["classes", "signs", "pairs"])
@pytest.mark.parametrize("n_classes", [2, 3, 11, 20, 40])
@pytest.mark.parametrize("layout_kind", ["regular", "ragged"])
def test_every_cut_is_the_best_of_all(kind, n_classes, layout_kind, monkeypatch):
    monkeypatch.setattr(layout, "_BLOCK_BYTES", 256)
    monkeypatch.setattr(layout, "_NARROW_BLOCK_BYTES", 64)
    random = np.random.default_rng(n_classes)
    codes = random_codes(random, 120, features=7 if layout_kind == "regular" else 24, most=6)
    n_categories = np.zeros(codes.shape[1], int)
    made = CPU.grower(codes, n_categories, criteria.Gini(n_classes)).layout
    assert (made.starts.size == 0) == (layout_kind == "regular")
    check_against_brute_force(kind, codes, n_categories, n_classes, n_classes, depth=4)


@pytest.mark.parametrize("kind", ["classes", "signs", "pairs"])
@pytest.mark.parametrize(("n_classes", "most"), [(2, 4), (2, 7), (3, 4), (20, 4)])
def test_every_set_of_a_few_categories_is_the_best_of_all(kind, n_classes, most):
    random = np.random.default_rng(most)
    codes = np.asfortranarray(random.integers(0, most + 1, (150, 3)), CODE)
    tree = check_against_brute_force(kind, codes, np.array([most, 0, most]), n_classes, 0, depth=4)
    assert (tree.nodes[:, KIND] == BY_SET).any()


def walk(tree, row):
    node = 0
    for _ in range(tree.depth):
        feature, cut, kind, left = tree.nodes[node, [FEATURE, CUT, KIND, LEFT]].tolist()
        code = int(row[feature])
        if kind == BY_SET:
            node = left + (int(tree.sets[cut + code // 32]) >> code % 32 & 1)
        else:
            node = left + (kind == GAPS_RIGHT if code == MISSING else code > cut)
    return node


@pytest.mark.parametrize("n_rows", [1, 5, 1100])
@pytest.mark.parametrize("categories", [0, 40, 70])
def test_a_forest_adds_up_a_plain_walk_of_each_tree(n_rows, categories):
    random = np.random.default_rng(0)
    codes = np.asfortranarray(random.integers(0, (categories or 70) + 1, (1100, 4)), CODE)
    n_categories, trees = np.array([categories, 0, 0, 0]), []
    for depth in [1, 9, 3] * 6:
        learner = TreeLearner(CPU, codes, n_categories, depth, category_smoothing=0)
        trees.append(learner.fit_signs(random.normal(size=(1100, 3)), depth))
    trees[1] = replace(trees[1], depth=4)
    votes, scores, rows = random.random(18), np.zeros((n_rows, 3)), codes[:n_rows]
    Forest(trees, votes).add_to(scores, rows, start=1)
    expected = sum(
        vote * tree.values[[walk(tree, row) for row in rows[-50:]]]
        for tree, vote in zip(trees[1:], votes[1:], strict=True)
    )
    assert_allclose(scores[-50:], expected)
    assert_array_equal(trees[4].apply(codes, np.array([7, 3])), trees[4].apply(codes)[[7, 3]])


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_matches_scikit_learns_when_no_value_shares_a_bin(seed):
    X, y = make_classification(250, 6, n_informative=4, n_classes=3, random_state=seed)
    w = np.random.default_rng(seed).random(250)
    ours = SAMME(1, max_depth=3, max_bins=255).fit(X, y, w)
    theirs = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y, w)
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("booster", BOOSTERS)
def test_missing_values_can_be_the_signal(booster):
    X = [[1], [2], [np.nan], [np.nan]]
    assert booster(random_state=0).fit(X, [0, 0, 1, 1]).predict(X).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("booster", BOOSTERS)
@pytest.mark.parametrize("y", [[0, 0, 0, 1], [0, 1, 1, 1]])
def test_a_new_gap_goes_as_the_median_would(booster, y):
    model = booster(random_state=0).fit([[1], [2], [3], [4]], y)
    assert model.predict([[np.nan]]) == y[1]


def shaped(name):
    """Threads share out the blocks of a wide table, and the rows of a tall one."""
    rows, features = (3000, 120) if name.startswith("wide") else (45_000, 6)
    n_classes = 2 if name.endswith("2") else 5
    X, y = make_classification(
        rows, features, n_informative=5, n_redundant=0, n_classes=n_classes, random_state=0
    )
    frame = pd.DataFrame(np.where(X > 2.5, np.nan, X)).add_prefix("x")
    return frame.assign(kind=pd.Categorical((4 * X[:, 0] + 4 * y).astype(int) % 23)), y


@pytest.mark.parametrize("booster", BOOSTERS)
@pytest.mark.parametrize("shape", ["wide, 2", "wide, 5", "tall, 2", "tall, 5"])
def test_any_number_of_threads_gives_the_same_model(booster, shape, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    teams = set()

    def grow_together(table, layout, space, *rest):
        teams.add(len(space.stacks))
        return growing.grow_together(table, layout, space, *rest)

    monkeypatch.setattr(grower, "grow_together", grow_together)
    X, y = shaped(shape)
    one, *more = (booster(3, max_depth=6, random_state=1, n_jobs=n).fit(X, y) for n in (1, 2, 5))
    assert teams == {2, 5}
    for model in more:
        assert model.history_ == one.history_
        assert_array_equal(model.decision_function(X), one.decision_function(X))


def fit_votes(X, y):
    return SAMME(3, max_depth=5, random_state=0, n_jobs=2).fit(X, y).estimator_weights_.tolist()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_fits_work_in_threads_and_after_a_fork():
    wide = shaped("wide, 5")
    expected = fit_votes(*wide)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda _: fit_votes(*wide), range(3))) == [expected] * 3
    with multiprocessing.get_context("fork").Pool(1) as forked:
        assert forked.apply_async(fit_votes, wide).get(120) == expected


def test_a_histogram_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(criteria, "MAX_HISTOGRAM_BYTES", 1000)
    with pytest.raises(ValueError, match="Lower max_bins"):
        SAMME().fit(*shaped("wide, 5"))


@pytest.fixture
def regression():
    random = np.random.default_rng(0)
    codes, weights = random.integers(1, 13, (400, 5), CODE), random.random(400)
    targets = np.sin(codes[:, 0]) * codes[:, 1] + random.normal(size=400)
    tree = TreeLearner(CPU, codes, np.zeros(5, int), 3).fit_values(targets, weights, seed=0)
    return tree, codes, DecisionTreeRegressor(max_depth=3).fit(codes, targets, weights)


def test_a_regression_tree_is_scikit_learns(regression):
    tree, codes, peer = regression
    assert_allclose(tree.predict(codes), peer.predict(codes), atol=1e-3)


def test_a_regression_tree_adds_its_values_to_one_column_and_refuses_more(regression):
    tree, codes, _ = regression
    scores = np.zeros((400, 3))
    with pytest.raises(ValueError, match="one number a row"):
        tree.add_to(scores, codes, 2.0)
    tree.add_to(scores[:, 1], codes, 2.0)
    assert_array_equal(scores, np.outer(2 * tree.predict(codes), [0, 1, 0]))


@pytest.mark.parametrize("shape", [(400, 2), (399, 4)])
def test_a_tree_refuses_scores_that_it_would_write_outside_of(regression, shape):
    _, codes, _ = regression
    learner = TreeLearner(CPU, codes, np.zeros(5, int), 3)
    classes = learner.fit_classes(codes[:, 0].astype(int) % 4, np.ones(400), seed=0)
    for tree in classes, learner.fit_signs(codes[:, :4] - 6.5, seed=0):
        with pytest.raises(ValueError, match="does not suit"):
            tree.add_to(np.zeros(shape), codes, 1.0)
