"""What every booster owes its users."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import check_estimator

import boostzoo
from boostbench.planning import contract, plugins
from boostzoo import (
    SAMME,
    AdaBoostMH,
    ClassWeightedBoost,
    MartiBoost,
    NoiseAwareBoost,
    NoiseAwareNetworks,
    PlainEnsemble,
    SampleWeightedBoost,
    SoftmaxBoost,
)
from boostzoo.network_booster import NetworkBooster

TREES = [
    C(10, random_state=0) for C in (SAMME, AdaBoostMH, SoftmaxBoost, MartiBoost, NoiseAwareBoost)
]
NETWORKS = [
    C(2, epochs=6, random_state=0, device="cpu", n_jobs=1)
    for C in (ClassWeightedBoost, SampleWeightedBoost, PlainEnsemble, NoiseAwareNetworks)
]
LEARNERS = [name for name in plugins.registered() if name != "commonest-class"]
LEARNERS += ["sklearn.ensemble.BaggingClassifier", "sklearn.svm.SVC"]
IRIS = load_iris(return_X_y=True)


@pytest.fixture(params=TREES + NETWORKS, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param)


def exceptions(model):
    repeats = "check_sample_weight_equivalence_on_dense_data"
    if isinstance(model, NetworkBooster):
        return {
            repeats: "Repeating a row changes the batches that SGD sees.",
            "check_methods_subset_invariance": "Its 1e-7 is finer than float32's rounding.",
            "check_methods_sample_order_invariance": "Its 1e-9 is finer than float32's rounding.",
        }
    if isinstance(model, SoftmaxBoost):
        return {repeats: "Each copy of a row draws a label of its own."}
    if isinstance(model, NoiseAwareBoost):
        return {repeats: "Copies of a row land in different folds."}
    if model.max_depth == "auto":
        return {repeats: "Copies of a row land in different folds when the depth is chosen."}
    return {}


def test_every_exported_booster_is_under_contract():
    assert {type(model).__name__ for model in TREES + NETWORKS} == set(boostzoo.__all__) - {
        "Backbone",
        "ImageFiles",
        "load",
    }


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "model", [*TREES, *NETWORKS, SAMME(10, max_depth=2), AdaBoostMH(10, max_depth=2)], ids=repr
)
def test_scikit_learn_checks(model):
    excused = exceptions(model)
    excused |= {name.replace("dense", "sparse"): reason for name, reason in excused.items()}
    checks = check_estimator(model, expected_failed_checks=excused, on_fail=None)
    assert len(checks) > 50
    assert [(c["check_name"], c["exception"]) for c in checks if c["status"] == "failed"] == []


@pytest.mark.parametrize("check", contract.CHECKS, ids=lambda check: check.__name__)
@pytest.mark.parametrize("booster", LEARNERS)
def test_the_contract(booster, check):
    model = contract.under_test(booster)
    if reason := plugins.lacking(model):
        pytest.skip(reason)
    check(model)


def test_a_separable_problem_gives_finite_votes(model):
    X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
    model.set_params(n_estimators=4 if isinstance(model, NetworkBooster) else 50).fit(X, y)
    assert model.predict(X).tolist() == list(model.staged_predict(X))[-1].tolist() == y
    assert np.isfinite(model.estimator_weights_).all()
    assert np.isfinite(model.predict_proba(X)).all()


def test_one_class_is_refused(model):
    with pytest.raises(ValueError, match="only one class, 7"):
        model.fit(np.arange(10)[:, None], [7] * 10)


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["a", "b", "c"]),
        np.array([-5, 0, 9], dtype=object),
        pd.Categorical(["a", "b", "c"]),
        pd.array([1, 2, 3], dtype="Int64"),
        pd.array(["A", "B", "a"], dtype="string"),
    ],
    ids=["text", "objects", "categories", "nullable", "case"],
)
def test_the_type_of_the_labels_does_not_matter(model, labels):
    X, y = IRIS
    expected = np.asarray(labels)[clone(model).fit(X, y).predict(X)]
    assert model.fit(X, pd.Series(labels[y])).predict(X).tolist() == expected.tolist()


def test_a_missing_label_is_named_by_row(model):
    with pytest.raises(ValueError, match="no label in row 2"):
        model.fit(np.eye(4), ["a", "b", None, "a"])


def test_a_data_frame_with_text_dates_and_gaps(model):
    random = np.random.default_rng(0)
    colour = random.choice(["red", "green"], 300)
    frame = pd.DataFrame(
        {
            "colour": colour,
            "size": pd.array([None, *random.integers(0, 9, 299)], dtype="Int64"),
            "day": pd.date_range("2020-01-01", periods=300),
            "empty": np.nan,
        }
    )
    before = frame.copy()
    model.fit(frame, colour == "red")
    assert model.score(frame, colour == "red") > 0.95
    assert model.predict(frame[frame["colour"] == "red"]).all()
    assert np.isfinite(model.predict_proba(frame.assign(colour="new"))).all()
    pd.testing.assert_frame_equal(frame, before)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[frame.columns[::-1]])


def test_rows_of_no_weight_change_nothing(model):
    X, y = IRIS
    weights = np.arange(150) % 3 > 0
    expected = clone(model).fit(X[weights], y[weights]).predict_proba(X)
    assert_array_equal(model.fit(X, np.where(weights, y, 0), weights).predict_proba(X), expected)


def test_rounds_can_be_picked(model):
    stages = list(model.fit(*IRIS).staged_predict_proba(IRIS[0]))
    picked = model.staged_predict_proba(IRIS[0], [1, len(stages)])
    assert_array_equal(list(picked), [stages[0], stages[-1]])
    with pytest.raises(ValueError, match="rounds must rise"):
        next(model.staged_predict(IRIS[0], [len(stages) + 1]))


def test_a_bad_parameter_is_named(model):
    with pytest.raises(ValueError, match=r"n_estimators must be a whole number .* not 0"):
        model.set_params(n_estimators=0).fit(*IRIS)


def test_a_tree_fit_imports_neither_torch_nor_the_suite():
    code = (
        "import sys, boostzoo; boostzoo.SAMME().fit([[0], [1]], [0, 1]);"
        "print(sorted({'torch', 'boostbench', 'mlflow', 'dvc', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['numba']\n"
