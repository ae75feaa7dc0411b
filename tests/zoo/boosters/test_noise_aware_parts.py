"""The noise-aware booster's parts, each against a plain version or its definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import ndtri, softmax
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression

from boostzoo.boosters.noise_aware import network, ridge
from boostzoo.boosters.noise_aware.basis import Basis
from boostzoo.boosters.noise_aware.folds import Folds, temper
from boostzoo.boosters.noise_aware.lesson import Lesson
from boostzoo.boosters.noise_aware.scaler import Scaler
from boostzoo.boosters.noise_aware.targets import Targets, cautious_support
from boostzoo.boosters.noise_aware.view import DIRECTION, DISTANCE, MixedView
from boostzoo.boosters.noise_aware.views import Mix, RandomViews
from boostzoo.noise.labels import Labels
from boostzoo.noise.matrices import symmetric
from boostzoo.trees.cpu.backend import CpuBackend
from boostzoo.trees.newton import UNIT, NewtonLearner
from boostzoo.trees.tree import by_class

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(1500, 5))
Y = np.digitize(X[:, 0] + X[:, 1] + RANDOM.normal(size=1500), [-1, 1])
PAIRS = 0.7 * np.eye(3) + 0.24 * np.roll(np.eye(3), 1, axis=1) + 0.02


@pytest.mark.parametrize("matrix", [symmetric(0.3, 3), PAIRS], ids=["symmetric", "pairs"])
def test_targets_give_the_gradient_of_the_noisy_likelihood(matrix):
    scores, n = np.array([0.2, 1.0, -1.0]), 50_000
    steps = 1e-6 * np.eye(3)
    slopes = [
        np.diff(np.log(softmax([scores - h, scores + h], 1) @ matrix[:, 0])) / 2e-6 for h in steps
    ]
    labels, p = Labels.unchecked(np.zeros(n, int), 3), np.tile(softmax(scores), (n, 1))
    targets = Targets.of(labels, cautious_support(labels, matrix, caution=1), np.asarray)
    classes, trust = targets.draw(p, 0, np.asarray)
    assert_allclose(trust @ (np.eye(3)[classes] - p) / n, np.ravel(slopes), atol=0.005)


def test_views_follow_their_definition_alone_and_joined():
    rows = np.where(RANDOM.random(X.shape) < 0.05, np.nan, X**3)
    rows = Scaler.fit(rows, np.zeros(5, int)).transform(rows)
    source = RandomViews(rows, np.zeros(5, int), np.arange(1500), Y, Mix(0.5, 3, 2), None)
    views = [source.draw(np.random.default_rng(seed)) for seed in range(6)]
    assert len({view.columns.shape for view in views}) > 2
    joined, places = MixedView.joined(views)
    for view, place in zip(views, places, strict=True):
        terms, kinds = np.nan_to_num(rows).clip(-4, 4)[:, view.columns], view.kinds
        values = np.select(
            [kinds == DIRECTION, kinds == DISTANCE],
            [(terms * view.anchors).sum(2), np.square(terms - view.anchors).sum(2)],
            rows[:, view.columns[:, 0]],
        )
        expected = np.where(np.isnan(values), 0, 1 + (values[..., None] > view.cuts).sum(axis=2))
        assert np.mean(view.codes(rows) == expected) > 0.999  # a sum in another order may differ
        assert_array_equal(joined.codes(rows)[:, place], view.codes(rows))


def test_a_newton_stump_finds_the_split_and_steps_to_each_sides_odds():
    y = np.tile([0, 0, 0, 1, 0, 1, 1, 1], 5000)
    codes = 1 + np.c_[RANDOM.integers(0, 9, len(y)), np.arange(len(y)) // 4 % 2]
    p = np.full((len(y), 2), 0.5, np.float32)
    learner = NewtonLearner(CpuBackend(1), codes, np.zeros(2, int), 2, max_depth=1, shrinkage=0)
    tree, reached, gains = learner.fit(p, y, np.ones(len(y), "f4"), seed=0)
    assert tree.values.shape == (3, 1)
    assert_allclose(gains, [0, 0.7 * len(y) / 4], rtol=0.06)  # of the rows drawn, 0.25^2 / 0.25
    steps = UNIT * by_class(tree.values)[reached]
    assert_allclose(steps[[0, 4]], [[1, -1], [-1, 1]], atol=0.04)  # 0.25 / (0.5 * 0.5)
    learner.move(p, tree, reached, 0.5 * UNIT)
    assert_allclose(p, softmax(0.5 * steps, axis=1), atol=1e-6)


def test_the_basis_holds_ranks_ramps_gaps_and_categories():
    number, flag, code = np.exp(X[:, 0]), X[:, 1] > 1, RANDOM.integers(1, 4, 1500)
    rows = np.c_[number, np.where(X[:, 2] > 1, np.nan, flag), code].astype("f4")
    columns = Basis.fit(rows, np.array([0, 0, 3]), n_ramps=2).transform(rows)
    rank, gap = (rankdata(number) - 0.5) / 1500, np.isnan(rows[:, 1])
    ramps = (2 * rank[:, None] - [0, 1]).clip(0, 1)
    expected = np.c_[ndtri(rank), ramps, 1.4 * gap, 2 * flag, 1.4 * (code[:, None] == [1, 2, 3])]
    off = np.abs(columns - columns[~gap].mean(axis=0) - expected + expected[~gap].mean(axis=0))
    assert off[~gap].mean(axis=0).max() < 0.01
    assert_allclose(columns.mean(axis=0), 0, atol=1e-4)


def test_ridge_ends_near_scikit_learns_logistic_regression():
    folds = Folds(Labels.unchecked(Y, 3), np.arange(1500) % 3)
    lesson = Lesson(X, np.zeros(5, int), folds, np.eye(3, dtype="f4")[:, Y], None)
    coefficients = ridge.fit_ridge(X.T[None].astype("f4"), lesson)
    for model in 0, 3:
        seen = folds.seen_by_each()[model]
        expected = LogisticRegression(C=100).fit(X[seen], Y[seen]).predict_proba(X)
        p = softmax(np.c_[X, np.ones(1500)] @ coefficients[model].T, axis=1)
        assert np.abs(p - expected).mean() < 0.01


def test_the_networks_gradient_is_torchs():
    import torch

    layers = [
        (RANDOM.normal(size=(2, b, a)), RANDOM.normal(size=(2, b, 1))) for a, b in [(5, 4), (4, 3)]
    ]
    inputs, errors = RANDOM.normal(size=(2, 5, 7)), RANDOM.normal(size=(2, 3, 7))
    gradients = [tuple(map(np.zeros_like, layer)) for layer in layers]
    network._backward(layers, network._forward(layers, inputs)[:-1], errors, gradients)
    w1, b1, w2, b2 = parts = [
        torch.tensor(p, requires_grad=True) for layer in layers for p in layer
    ]
    (w2 @ (w1 @ torch.tensor(inputs) + b1).relu() + b2).backward(torch.tensor(errors))
    for ours, part in zip([g for layer in gradients for g in layer], parts, strict=True):
        assert_allclose(ours, part.grad)


def test_only_a_row_that_would_take_over_loses_weight():
    usual = RANDOM.choice([1.0, 5.0], 400)
    assert_allclose(temper(usual), usual / usual.mean())
    tempered = temper(np.r_[1e6, 1e5, usual])
    assert_allclose(tempered[:2] / tempered.sum(), 0.05)
    assert_allclose(tempered[2:] / tempered[2], usual / usual[0])
