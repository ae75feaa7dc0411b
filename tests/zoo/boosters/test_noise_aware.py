"""The noise-aware booster, on problems whose truth is known."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.metrics import log_loss, roc_auc_score

from boostbench.data.dataset import Dataset
from boostbench.data.generated import long_servedio
from boostbench.data.noise import Noise
from boostzoo import NoiseAwareBoost
from boostzoo.boosters.noise_aware import booster as noise_aware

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
    assert model.noise_interval_[0] <= rate <= model.noise_interval_[1]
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


@pytest.mark.parametrize("expert", noise_aware.EXPERTS)
def test_each_expert_learns_alone(expert):
    model = NoiseAwareBoost(60, experts=[expert], random_state=0).fit(X[:1000], Y[:1000])
    assert list(model.expert_weights_) == [expert]
    assert model.score(X[2000:], Y[2000:]) > TRUTH[2000:].max(axis=1).mean() - 0.07


def test_a_fold_is_scored_by_models_that_its_labels_never_reached(monkeypatch):
    """One round has no review before it, and smooth experts are made to stop at once."""
    monkeypatch.setattr("boostzoo.boosters.noise_aware.ridge._MOST_STEPS", 1)
    monkeypatch.setattr("boostzoo.boosters.noise_aware.network._MOST_CHECKS", 1)
    fold_of = np.arange(600) % 5
    monkeypatch.setattr("boostzoo.data.folds.Splitter.folds", lambda *_: fold_of)

    def held_out(y):
        model = NoiseAwareBoost(1, caution=0, random_state=0)
        next(model.fit_rounds(X[:600], y))
        return np.array([expert.held_out for expert in model._state.experts.values()])

    shuffled = Y[:600].copy()
    shuffled[fold_of == 0] = np.random.default_rng(0).permutation(shuffled[fold_of == 0])
    before, after = held_out(Y[:600]), held_out(shuffled)
    assert len(before) == len(noise_aware.EXPERTS)
    assert_array_equal(before[:, fold_of == 0], after[:, fold_of == 0])
    assert (before[:, fold_of == 1] != after[:, fold_of == 1]).any(axis=(1, 2)).all()


def test_predictions_follow_the_fit_and_survive_pickling():
    model, y = NoiseAwareBoost(32, random_state=0), noisy(Y[:300], 0.2)
    as_it_grew = [model.predict_proba(X[:1100]) for _ in model.fit_rounds(X[:300], y)]
    saved = pickle.dumps(model)
    assert b"Forest" not in saved
    assert_allclose(as_it_grew, list(pickle.loads(saved).staged_predict_proba(X[:1100])), atol=1e-6)


def test_importances_name_the_columns_that_matter():
    importances = NoiseAwareBoost(30, random_state=0).fit(X[:1000], Y[:1000]).feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert importances[:3].min() > 5 * importances[3:].max()


def test_one_huge_weight_does_no_harm():
    y, weights = X[:, 0] > 0, np.r_[1e6, np.ones(399)]
    model = NoiseAwareBoost(60, random_state=0).fit(X[:400], y[:400], weights)
    assert model.score(X[400:], y[400:]) > 0.98


def test_weights_undo_a_thinning_of_the_negatives():
    y = np.random.default_rng(1).random(len(X)) < expit(1.5 * X[:, 0] - 2.5)
    kept = y | (np.arange(len(y)) % 5 == 0)
    model = NoiseAwareBoost(random_state=0).fit(X[kept], y[kept], np.where(y, 1, 5)[kept])
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.1)


@pytest.mark.parametrize("intercept", [-3, -1.5])
def test_clean_overlapping_classes_raise_no_alarm(intercept):
    y = np.random.default_rng(2).random(len(X)) < expit(0.6 * X[:, 0] + intercept)
    model = NoiseAwareBoost(random_state=0).fit(X[:2000], y[:2000])
    assert model.noise_rate_ == model.noise_interval_[0] == 0
    assert np.sort(model.label_doubt_)[-20] < 0.25
    constant = np.full(4000, y[:2000].mean())
    assert log_loss(y[2000:], model.predict_proba(X[2000:])) < log_loss(y[2000:], constant)


@pytest.mark.parametrize("seed", range(4))
def test_labels_that_nothing_predicts_are_not_called_noisy(seed):
    random = np.random.default_rng(seed)
    model = NoiseAwareBoost(20, random_state=0)
    model.fit(random.normal(size=(80, 30)), random.integers(0, 2, 80))
    assert model.noise_rate_ == 0
    assert model.noise_interval_[1] > 0.5


def test_a_column_that_varies_in_one_row_of_many_is_no_trouble():
    rows, y = np.r_[np.zeros(11_999), 1][:, None], np.arange(12_000) % 4 == 0
    p = NoiseAwareBoost(1, random_state=0).fit(rows, y).predict_proba([[0]])
    assert_allclose(p, [[0.75, 0.25]], atol=0.01)


def test_one_group_is_refused():
    with pytest.raises(ValueError, match="one group"):
        NoiseAwareBoost().fit(X[:50], Y[:50], groups=np.zeros(50))


def hide_positives(sharpness):
    random = np.random.default_rng(3)
    truth = random.random(len(X)) < expit(sharpness * (X[:, 0] + X[:, 1] - 1.3))
    return truth, truth & (random.random(len(X)) > 0.37)


def test_hidden_positives_show_by_themselves_if_the_classes_are_distinct():
    truth, y = hide_positives(sharpness=20)
    model = NoiseAwareBoost(random_state=0).fit(X[:3000], y[:3000])
    assert_allclose(model.noise_matrix_, [[1, 0], [0.37, 0.63]], atol=0.1)
    assert model.predict_proba(X[3000:])[:, 1].mean() == pytest.approx(truth.mean(), rel=0.15)


def test_checked_rows_show_them_where_classes_overlap():
    truth, y = hide_positives(sharpness=1.5)
    names, rows = np.array(["stays", "leaves"]), pd.DataFrame(X[:3000], columns=list("abcde"))
    wrong = (truth != y)[:3000]
    model = NoiseAwareBoost(random_state=0).fit(rows, names[y[:3000] * 1])
    assert model.noise_interval_[0] <= wrong.mean() <= model.noise_interval_[1]

    chances = model.rows_to_check(200)
    checked = {row: names[int(truth[row])] for row in chances}
    model.fit(rows, names[y[:3000] * 1], true_labels=checked, check_chances=chances)
    low, high = model.noise_interval_
    assert low <= wrong.mean() <= high < low + 0.11
    assert model.predict_proba(rows)[:, 0].mean() == pytest.approx(truth.mean(), rel=0.2)
    assert_allclose(model.label_doubt_[list(chances)], wrong[list(chances)])
    assert not model.rows_to_check(200).keys() & chances.keys()


@pytest.mark.parametrize(
    ("checks", "said"),
    [
        ({"true_labels": {3: 9}}, "row 3 9, which is no class"),
        ({"true_labels": {50: 1}}, "positions run from 0 to 49"),
        ({"true_labels": [1, 2]}, "must be a dict"),
        ({"true_labels": {3: 1}, "check_chances": {3: 0}}, "above 0"),
    ],
)
def test_bad_checks_are_named(checks, said):
    with pytest.raises(ValueError, match=said):
        NoiseAwareBoost(1).fit(X[:50], Y[:50], **checks)


@pytest.mark.parametrize("chances", [None, {3: 0.5, 4: 0.5}])
def test_checks_that_may_bias_the_rate_say_so(chances):
    with pytest.warns(UserWarning, match="may be biased"):
        NoiseAwareBoost(1).fit(X[:50], Y[:50], true_labels={3: Y[3]}, check_chances=chances)
