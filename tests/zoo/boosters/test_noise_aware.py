"""The noise-aware booster, on problems whose truth is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from boostbench.data.dataset import Dataset
from boostbench.data.generated import long_servedio
from boostbench.data.noise import Noise
from boostzoo import NoiseAwareBoost
from boostzoo.boosters.noise_aware import booster as noise_aware
from boostzoo.boosters.noise_aware.views import Scaler, Views, view_codes
from boostzoo.noise.flips import fit_flips, genuine
from boostzoo.trees.cpu.backend import CpuBackend
from boostzoo.trees.newton import UNIT, NewtonLearner
from boostzoo.trees.tree import by_class

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(6000, 5))
TRUTH = softmax(6 * X[:, :3] @ RANDOM.normal(size=(3, 4)), axis=1)
Y = (RANDOM.random((len(X), 1)) > TRUTH.cumsum(axis=1)).sum(axis=1)


def noisy(y, rate):
    return Noise(rate=rate).apply(Dataset.of(y[:, None], y), np.arange(len(y)), seed=0)[0]


@pytest.mark.parametrize("rate", [0.0, 0.2, 0.4])
def test_it_finds_the_rate_and_the_rows_and_stays_calibrated(rate):
    y = noisy(Y[:2000], rate)
    model = NoiseAwareBoost(random_state=0).fit(X[:2000], y)
    assert "stopped falling" in model.stop_reason_
    assert model.noise_rate_ == pytest.approx(rate, abs=0.04)
    assert model.label_doubt_.mean() == pytest.approx(rate, abs=0.04)
    if rate:
        assert roc_auc_score(y != Y[:2000], model.label_doubt_) > 0.96
        assert np.mean((model.likelier_label_ == Y[:2000])[y != Y[:2000]]) > 0.85
    p, best = model.predict_proba(X[2000:]), TRUTH[2000:].max(axis=1).mean()
    accuracy = np.mean(p.argmax(axis=1) == Y[2000:])
    assert accuracy > best - 0.04
    assert p.max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)


def test_it_solves_long_and_servedios_problem():
    rows, y, _ = long_servedio(1, train=1000, test=1000)
    y = (y > 0).astype(int)
    model = NoiseAwareBoost(random_state=0).fit(rows[:1000], noisy(y[:1000], 0.1))
    assert model.score(rows[1000:], y[1000:]) > 0.95


def test_it_learns_a_logical_rule():
    rows = np.random.default_rng(1).integers(0, 2, (3000, 12))
    y = rows[:, :9].reshape(-1, 3, 3).all(axis=2).any(axis=1)
    model = NoiseAwareBoost(random_state=0).fit(rows[:500], y[:500])
    assert model.score(rows[500:], y[500:]) > 0.99


def test_costs_move_predictions_to_the_least_expected_cost():
    names = np.array(list("abcd"))
    plain = NoiseAwareBoost(30, random_state=0).fit(X[:500], names[Y[:500]])
    costs = {"a": dict.fromkeys("bcd", 20)}
    model = NoiseAwareBoost(30, costs=costs, random_state=0).fit(X[:500], names[Y[:500]])
    assert_array_equal(p := model.predict_proba(X), plain.predict_proba(X))
    matrix = (1 - np.eye(4)) * [[20], [1], [1], [1]]
    assert_array_equal(model.predict(X), names[(p @ matrix).argmin(axis=1)])
    assert (model.predict(X) == "a").sum() > (plain.predict(X) == "a").sum()


def test_threads_and_units_change_nothing(monkeypatch):
    expected = NoiseAwareBoost(12, random_state=0, n_jobs=1).fit(X[:500], Y[:500]).predict_proba(X)
    monkeypatch.setattr(noise_aware, "_WORTH_THREADS", 0)
    monkeypatch.setattr(NoiseAwareBoost, "threads", 3)
    rescaled = X * [1, 1024, 2**-20, 1, 1]
    model = NoiseAwareBoost(12, random_state=0).fit(rescaled[:500], Y[:500])
    assert_array_equal(model.predict_proba(rescaled), expected)


def test_the_noise_model_is_recovered_from_true_scores():
    flips = fit_flips(np.log(TRUTH).astype("f4") / 2, noisy(Y, 0.3), np.ones(len(Y)))
    assert (flips.random_share, flips.sharpness) == pytest.approx((0.4, 2), rel=0.15)


def test_trust_turns_the_usual_gradient_into_the_noisy_likelihoods():
    def loss(scores):
        return -np.log(0.7 * softmax(scores)[0] + 0.3 / 4)

    scores = np.array([0.2, 1.0, -1.0, 0.5])
    slopes = [(loss(scores + step) - loss(scores - step)) / 2e-6 for step in 1e-6 * np.eye(4)]
    p = softmax(scores)
    assert_allclose(genuine(p[0], 0.3, 4) * (p - [1, 0, 0, 0]), slopes, atol=1e-6)


@pytest.mark.parametrize(("seed", "sizes"), [(1, (4, 5)), (2, (5, 0))], ids=["mixed", "plain"])
def test_a_views_codes_follow_their_definition(seed, sizes):
    rows = np.where(RANDOM.random((1500, 5)) < 0.05, np.nan, X[:1500] ** 3)
    rows = Scaler.fit(rows, np.zeros(5, int)).transform(rows)
    view = Views(rows, Y[:1500], np.zeros(5, int), 0.5, 3, 2).draw(np.random.default_rng(seed))
    assert (len(view.columns), len(view.mixed)) == sizes
    terms = np.nan_to_num(rows).clip(-4, 4)[:, view.mixed]
    directions, distances = (terms * view.anchors).sum(2), np.square(terms - view.anchors).sum(2)
    values = np.hstack([rows[:, view.columns], directions[:, :3], distances[:, 3:]])
    expected = np.where(np.isnan(values), 0, 1 + (values[..., None] > view.cuts).sum(axis=2))
    # A sum in another order may cross a cut.
    assert np.mean(view_codes(rows, view) == expected) > 0.999


def test_a_newton_stump_finds_the_split_and_steps_to_each_sides_odds():
    y = np.tile([0, 0, 0, 1, 0, 1, 1, 1], 5000)
    codes = 1 + np.c_[RANDOM.integers(0, 9, len(y)), np.arange(len(y)) // 4 % 2]
    p = np.full((len(y), 2), 0.5, np.float32)
    learner = NewtonLearner(CpuBackend(1), codes, np.zeros(2, int), 2, max_depth=1, shrinkage=0)
    tree, reached = learner.fit(p, y, np.ones(len(y), "f4"), seed=0)
    assert tree.values.shape == (3, 1)
    steps = UNIT * by_class(tree.values)[reached]
    assert_allclose(steps[[0, 4]], [[1, -1], [-1, 1]], atol=0.04)  # 0.25 / (0.5 * 0.5)
    learner.move(p, tree, reached, 0.5 * UNIT)
    assert_allclose(p, softmax(0.5 * steps, axis=1), atol=1e-6)
