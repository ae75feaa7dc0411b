"""The noise-aware networks, and what keeps the other network boosters from learning mistakes."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import roc_auc_score

from boostzoo import ClassWeightedBoost, NoiseAwareNetworks, PlainEnsemble, SampleWeightedBoost
from boostzoo.base import Problem
from boostzoo.nets import checkpoints

QUICK = {"estimator": "head", "random_state": 0, "device": "cpu", "n_jobs": 1}
ROWS, CLASSES = make_blobs(1800, 40, centers=4, center_box=(-1, 1), random_state=0)
X, TRUTH, TEST = ROWS[:800], CLASSES[:800], (ROWS[800:], CLASSES[800:])
WRONG = np.random.default_rng(0).random(800) < 0.3
Y = np.where(WRONG, (TRUTH + 1) % 4, TRUTH)


@pytest.fixture(scope="module")
def model():
    return NoiseAwareNetworks(2, epochs=8, **QUICK).fit(X, Y)


def test_it_finds_the_wrong_labels_and_how_they_arose(model):
    assert model.score(*TEST) > 0.95
    assert roc_auc_score(WRONG, model.label_doubt_) > 0.97
    assert np.mean(model.likelier_label_[WRONG] == TRUTH[WRONG]) > 0.95
    assert model.noise_rate_ == pytest.approx(WRONG.mean(), abs=0.05)
    assert_allclose(model.noise_matrix_, 0.7 * np.eye(4) + 0.3 * np.roll(np.eye(4), 1, 1), atol=0.1)


def test_clean_labels_are_left_alone():
    clean = NoiseAwareNetworks(2, epochs=8, **QUICK).fit(X, TRUTH)
    plain = PlainEnsemble(2, epochs=8, **QUICK).fit(X, TRUTH)
    assert clean.noise_rate_ < 0.01
    assert clean.score(*TEST) >= plain.score(*TEST) - 0.005


def test_held_out_probabilities_know_nothing_of_a_rows_own_label():
    """Networks learn random labels by heart, so any that saw a row would show it."""
    labels, weights = np.random.default_rng(1).integers(0, 4, 300), np.arange(300) >= 5
    settings = QUICK | {"epochs": 30, "early_stopping": False}
    p = NoiseAwareNetworks(1, **settings).fit(X[:300], labels, weights).held_out_proba_
    assert PlainEnsemble(1, **settings).fit(X[:300], labels).score(X[:300], labels) > 0.7
    assert np.isnan(p[:5]).all()
    assert_allclose(p[5:].sum(axis=1), 1, atol=1e-5)
    assert np.mean(p[5:].argmax(axis=1) == labels[5:]) < 0.35


def test_checked_rows_are_certain(model):
    chances = model.rows_to_check(50)
    rows, answers = list(chances), {row: TRUTH[row] for row in chances}
    checked = NoiseAwareNetworks(1, epochs=4, **QUICK)
    checked.fit(X, Y, true_labels=answers, check_chances=chances)
    assert_allclose(checked.label_doubt_[rows], WRONG[rows], atol=1e-6)
    assert not set(rows) & set(checked.rows_to_check(50))


def test_known_shares_rescue_a_class_that_mostly_has_anothers_label():
    labels = np.where((TRUTH == 0) & (np.arange(800) % 10 < 6), 1, TRUTH)
    shares = dict(enumerate(np.bincount(TRUTH).tolist()))
    model = NoiseAwareNetworks(2, epochs=8, class_shares=shares, **QUICK).fit(X, labels)
    assert model.score(*TEST) > 0.95


def test_equal_shares_are_not_assumed():
    rows = (TRUTH > 0) | (np.arange(800) % 5 == 0)
    p = NoiseAwareNetworks(1, epochs=8, **QUICK).fit(X[rows], TRUTH[rows]).held_out_proba_
    assert_allclose(p.mean(axis=0), np.bincount(TRUTH[rows]) / rows.sum(), atol=0.02)


@pytest.mark.parametrize(
    ("shares", "said"),
    [
        ({0: 1, 1: 1, 2: 1}, "no share for class 3"),
        (dict.fromkeys(range(5), 1), "4, which is no class"),
        (dict.fromkeys(range(4), 0), "a number above 0"),
        ("even", "'equal'"),
    ],
)
def test_bad_shares_are_named(shares, said):
    with pytest.raises(ValueError, match=said):
        NoiseAwareNetworks(class_shares=shares, **QUICK).fit(X, Y)


def test_too_many_rows_times_classes_are_declined():
    assert "200,000,000" in NoiseAwareNetworks().decline(Problem(1_281_167, 384, 1000))


def test_it_works_on_pixels():
    images, truth = load_digits().images[:600], load_digits().target[:600]
    labels = np.where(WRONG[:600], (truth + 1 + np.arange(600) % 9) % 10, truth)
    settings = QUICK | {"estimator": "cnn", "epochs": 6, "batch_size": 32}
    model = NoiseAwareNetworks(1, **settings).fit(images, labels)
    assert roc_auc_score(WRONG[:600], model.label_doubt_) > 0.9


def test_a_fit_resumed_between_rounds_is_the_same(model):
    broken = NoiseAwareNetworks(2, epochs=8, **QUICK)
    next(rounds := broken.fit_rounds(X, Y))
    resumed = pickle.loads(pickle.dumps(broken))
    rounds.close()
    list(resumed.fit_rounds(X, Y, resume=True))
    assert_array_equal(resumed.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("booster", [ClassWeightedBoost, SampleWeightedBoost, PlainEnsemble])
def test_early_stopping_keeps_the_others_from_learning_the_mistakes(booster):
    labels = np.where(WRONG, (TRUTH + 1 + np.arange(800) % 3) % 4, TRUTH)
    settings = QUICK | {"estimator": "auto"}
    stopped = booster(2, **settings).fit(X, labels)
    whole = booster(2, early_stopping=False, **settings).fit(X, labels)
    assert stopped.estimators_[0].kept_epoch < whole.estimators_[0].kept_epoch == 20
    assert stopped.score(*TEST) > whole.score(*TEST) + 0.05


def test_sample_weights_stop_once_a_round_harms_the_held_out_rows():
    settings = QUICK | {"epochs": 8, "validation_fraction": 0.3}
    stopped = SampleWeightedBoost(**settings).fit(X, Y)
    whole = SampleWeightedBoost(early_stopping=False, **settings).fit(X, Y)
    assert "held-out loss" in stopped.stop_reason_
    assert len(stopped.estimators_) < len(whole.estimators_)
    assert stopped.score(*TEST) > whole.score(*TEST)


def test_early_stopping_goes_on_from_a_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "LEAST_SECONDS", 0)
    settings = QUICK | {"validation_fraction": 0.4, "epochs": 40}
    expected = PlainEnsemble(1, **settings).fit(X, Y)
    (network,) = expected.estimators_
    assert network.kept_epoch < len(network.losses) - 1 < 39

    def stop_just_before_the_end(losses):
        if len(losses) == len(network.losses) - 1:
            raise KeyboardInterrupt

    model = PlainEnsemble(1, checkpoints=tmp_path, **settings)
    with pytest.raises(KeyboardInterrupt):
        list(model.fit_rounds(X, Y, on_epoch=stop_just_before_the_end))
    assert model.fit(X, Y).estimators_[0].losses == network.losses
    assert_array_equal(model.predict_proba(X), expected.predict_proba(X))
