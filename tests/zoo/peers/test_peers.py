"""The peers against their libraries, used directly."""

from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs, make_classification
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from boostbench.planning import plugins
from boostzoo.data.folds import Splitter, held_out_folds
from boostzoo.peers.any_classifier import AnyClassifier
from boostzoo.peers.controls import CommonestClass
from boostzoo.peers.library import EarlyStopping, Rows
from boostzoo.peers.scikit_learn import AdaBoost, AdaBoostLibrary

QUIET_CATBOOST = {"verbose": False, "allow_writing_files": False}
DIRECT = {
    "lightgbm": ("lightgbm", "LGBMClassifier", "n_estimators", {"verbosity": -1}),
    "xgboost": ("xgboost", "XGBClassifier", "n_estimators", {}),
    "catboost": ("catboost", "CatBoostClassifier", "n_estimators", QUIET_CATBOOST),
    "sklearn-hgb": ("sklearn.ensemble", "HistGradientBoostingClassifier", "max_iter", {}),
}
TUNED = [*DIRECT, "sklearn-adaboost", "lightgbm-cleanlab", "linear"]


def problem(n_classes):
    return make_classification(
        300, 6, n_informative=4, n_classes=n_classes, flip_y=0.4, random_state=0
    )


def build(peer, **params):
    model = plugins.build(peer, {"n_jobs": 1, "random_state": 0} | params)
    if reason := plugins.lacking(model):
        pytest.skip(reason)
    return model


def direct(peer, rounds, fitted, **params):
    module, name, counter, quiet = DIRECT[peer]
    seed = {"random_state": fitted.model.random_seed_} if peer == "catboost" else {}
    return getattr(import_module(module), name)(**{counter: rounds}, **quiet, **seed, **params)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("peer", DIRECT)
def test_the_default_entry_is_the_library_as_it_comes(peer, n_classes):
    X, y = problem(n_classes)
    model = build(f"{peer}-default", n_estimators=30).fit(X, y)
    expected = direct(peer, 30, model.model_[0]).fit(X, y).predict_proba(X)
    assert_allclose(model.predict_proba(X), expected, atol=1e-4)


@pytest.mark.parametrize("peer", DIRECT)
def test_a_tuned_peer_is_the_mean_of_folds_that_stop_on_their_own(peer):
    X, y = problem(3)
    model = build(peer, portfolio=[{"learning_rate": 0.2}], patience=5, n_folds=3).fit(X, y)
    seed = np.random.RandomState(0).randint(np.iinfo(np.int32).max)
    folds = held_out_folds(Splitter(X, y), 3, seed)
    rounds = [2, len(model.history_)]
    assert 2 < rounds[1] < 100
    for done, p in zip(rounds, model.staged_predict_proba(X, rounds), strict=True):
        each = [
            direct(peer, min(done, fitted.rounds), fitted, learning_rate=0.2).fit(X[~out], y[~out])
            for fitted, out in zip(model.model_, folds, strict=True)
        ]
        assert_allclose(p, np.mean([one.predict_proba(X) for one in each], axis=0), atol=1e-4)


def test_the_portfolio_gives_the_size_that_the_problem_needs():
    X = np.random.default_rng(0).integers(0, 2, (1500, 7))
    model = AdaBoost(2, random_state=0).fit(X, X.sum(axis=1) % 2)
    assert model.chosen_["max_depth"] == 10  # parity needs all seven


@pytest.mark.parametrize("peer", DIRECT)
def test_categories_are_native(peer):
    """One cut in the order of the codes could not part odd towns from even ones."""
    town = np.arange(4000) % 20
    X = pd.DataFrame({"size": np.zeros(4000), "town": [f"town {n:02}" for n in town]})
    stump = {"catboost": "depth"}.get(peer, "max_depth")
    model = build(peer, n_estimators=3, portfolio=[{stump: 1, "learning_rate": 1}], n_folds=2)
    assert model.fit(X, town % 2).score(X, town % 2) == 1


@pytest.mark.parametrize("peer", [*TUNED, "extra-trees"])
def test_gaps_new_categories_and_a_class_of_one_row(peer):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=200), "town": random.choice(list("abc"), 200)})
    y = np.where(np.arange(200) == 7, "lone", np.where(X["town"] == "b", "yes", "no"))
    X.loc[::9, "x"], X.loc[::50, "town"] = np.nan, None
    model = build(peer, n_estimators=40).fit(X, y)
    assert model.score(X, y) > 0.95
    assert np.isfinite(model.predict_proba(X.assign(town="new"))).all()


def test_adaboost_in_stretches_is_adaboost_in_one_go():
    X, y = problem(3)
    library, rows = AdaBoostLibrary(3, np.zeros(6, bool), 1), Rows(X, y, None)
    voters = library.train({}, 12, 0, rows, EarlyStopping(rows, 4)).model
    whole = AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=len(voters))
    assert len(voters) > 4
    scores = next(library.margins(voters, X, [len(voters)]))
    assert_array_equal(scores.argmax(axis=1), whole.fit(X, y).predict(X))


@pytest.mark.parametrize("peer", ["lightgbm-cleanlab", "linear-cleanlab"])
def test_cleanlab_finds_and_drops_planted_flips(peer):
    X, truth = make_blobs(600, centers=[[0, 0], [9, 9], [0, 9]], random_state=0)
    flipped = np.arange(600) % 10 == 0
    model = build(peer, search=False).fit(X, (truth + flipped) % 3)
    assert flipped[np.argsort(-model.label_doubt_)[:60]].mean() > 0.9
    assert model.noise_rate_ == pytest.approx(0.1, abs=0.02)
    assert np.mean(model.likelier_label_[flipped] == truth[flipped]) > 0.95
    assert model.predict_proba(X).max(axis=1).mean() > 0.97  # with the flips, it would be 0.9


def test_the_commonest_class_follows_the_weights():
    model = CommonestClass().fit(np.eye(4), list("aaab"), [1, 1, 1, 9])
    assert model.predict(np.eye(4)).tolist() == ["b"] * 4
    assert_allclose(model.predict_proba(np.eye(4))[0], [0.25, 0.75])


def test_any_classifier_gives_its_own_probabilities_or_none():
    X, y = problem(3)
    assert not hasattr(AnyClassifier(1, estimator=SVC()).fit(X, y), "predict_proba")
    own = GradientBoostingClassifier(n_estimators=4, random_state=0)
    model = AnyClassifier(4, estimator=own, random_state=0).fit(X, y)
    assert_allclose(
        list(model.staged_predict_proba(X)), list(own.fit(X, y).staged_predict_proba(X))
    )
