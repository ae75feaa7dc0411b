"""The peers against their libraries, used directly."""

from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from boostbench.planning import plugins
from boostzoo.peers.peer import Rows
from boostzoo.peers.scikit_learn import AdaBoost

DIRECT = {
    "lightgbm": ("lightgbm", "LGBMClassifier", "n_estimators", {"verbosity": -1}),
    "xgboost": ("xgboost", "XGBClassifier", "n_estimators", {}),
    "catboost": (
        "catboost",
        "CatBoostClassifier",
        "n_estimators",
        {"verbose": False, "allow_writing_files": False},
    ),
    "sklearn-hgb": ("sklearn.ensemble", "HistGradientBoostingClassifier", "max_iter", {}),
}


def problem(n_classes):
    return make_classification(
        300, 6, n_informative=4, n_classes=n_classes, flip_y=0.4, random_state=0
    )


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("peer", DIRECT)
def test_each_round_is_the_librarys_own_model_of_that_length(peer, n_classes):
    module, name, counter, quiet = DIRECT[peer]
    pytest.importorskip(module)
    X, y = problem(n_classes)
    model = plugins.build(peer, {"search": False, "patience": 5, "n_jobs": 1}).fit(X, y)
    fitted = len(model.history_)
    assert 1 < fitted < 200
    rounds = [fitted // 2, fitted]
    seed = {"random_state": model.model_.random_seed_} if peer == "catboost" else {}
    for done, p in zip(rounds, model.staged_predict_proba(X, rounds), strict=True):
        direct = getattr(import_module(module), name)(
            learning_rate=0.1, **{counter: done}, **quiet, **seed
        )
        assert_allclose(p, direct.fit(X, y).predict_proba(X), atol=1e-4)


def test_the_grid_picks_the_size_that_the_problem_needs():
    X = np.random.default_rng(0).integers(0, 2, (1500, 7))
    model = AdaBoost(2, random_state=0).fit(X, X.sum(axis=1) % 2)
    assert model.chosen_["max_depth"] == 10  # parity needs all seven


def test_adaboost_in_stretches_is_adaboost_in_one_go():
    X, y = problem(3)
    model, rows = AdaBoost(patience=4), Rows(X, y, np.ones(len(y)))
    model.classes_ = np.arange(3)
    voters = model.train({}, 12, 0, rows, rows).model
    direct = AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=len(voters)).fit(
        X, y
    )
    assert len(voters) > 4
    assert_array_equal(
        next(model.stages(voters, X, [len(voters)])).argmax(axis=1), direct.predict(X)
    )
