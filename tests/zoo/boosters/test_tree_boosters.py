"""Each tree booster against its definition, its theorems and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.datasets import load_digits, load_iris, load_wine, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from boostbench.data.generated import long_servedio
from boostzoo import SAMME, AdaBoostMH, MartiBoost, SoftmaxBoost
from boostzoo.trees.backend import Lookup
from boostzoo.trees.cpu.backend import CpuBackend
from boostzoo.trees.tree import by_class

BOOSTERS = [SAMME, AdaBoostMH, SoftmaxBoost, MartiBoost]
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def problem(seed=0, n_classes=4):
    return make_classification(
        400, 10, n_informative=6, n_classes=n_classes, flip_y=0.1, random_state=seed
    )


def column(model, name):
    return np.array([record[name] for record in model.history_])


@pytest.mark.parametrize("booster", BOOSTERS)
@pytest.mark.parametrize("seed", range(3))
def test_stumps_on_xor_are_no_better_than_chance(booster, seed):
    with pytest.raises(ValueError, match="better than chance"):
        booster(max_depth=1, random_state=seed).fit(*XOR)


@pytest.mark.parametrize("booster", BOOSTERS[:3])
def test_the_default_depth_solves_xor(booster):
    assert booster(random_state=0).fit(*XOR).predict(XOR[0]).tolist() == XOR[1]


def test_an_error_of_three_fifths_is_usable_with_three_classes():
    model = SAMME(1).fit(np.zeros((10, 1)), [0] * 4 + [1] * 3 + [2] * 3)
    assert model.history_[0]["error"] == pytest.approx(0.6)
    assert model.history_[0]["vote"] == pytest.approx(np.log(4 / 3))


def test_chance_in_a_later_round_keeps_the_earlier_ones():
    model = SAMME(9, estimator=DummyClassifier()).fit(np.zeros((4, 1)), [0, 0, 0, 1])
    assert len(model.history_) == 1
    assert "no better than chance" in model.stop_reason_


def test_one_stump_on_iris():
    X, y = load_iris(return_X_y=True)
    model = SAMME(1, max_depth=1).fit(X, y)
    assert model.history_[0]["error"] == pytest.approx(1 / 3)
    assert model.history_[0]["vote"] == pytest.approx(np.log(4))
    assert_allclose(model.decision_function(X)[0], [1, -0.5, -0.5])


@pytest.mark.parametrize("load", [load_iris, load_wine, load_digits])
@pytest.mark.parametrize(("depth", "rate"), [(1, 1.0), (2, 0.5), (4, 1.0)])
def test_samme_matches_scikit_learn_round_by_round(load, depth, rate):
    X, y = load(return_X_y=True)
    settings = {"n_estimators": 30, "learning_rate": rate, "random_state": 3}
    settings["estimator"] = DecisionTreeClassifier(max_depth=depth)
    ours, theirs = SAMME(**settings).fit(X, y), AdaBoostClassifier(**settings).fit(X, y)
    rounds = len(theirs.estimators_)
    assert_allclose(column(ours, "error"), theirs.estimator_errors_[:rounds], rtol=1e-9)
    assert_allclose(ours.estimator_weights_, theirs.estimator_weights_[:rounds], rtol=1e-9)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-9)


@pytest.mark.parametrize("booster", [SAMME, AdaBoostMH])
def test_the_default_depth_never_collapses_to_one_tree(booster):
    X, y = load_wine(return_X_y=True)
    assert len(booster(50, max_depth=10).fit(X, y).history_) == 1
    assert len(booster(50, random_state=0).fit(X, y).history_) == 50


@pytest.mark.parametrize("booster", [SAMME, AdaBoostMH, SoftmaxBoost])
def test_a_huge_learning_rate_stays_finite(booster):
    X, y = problem()
    model = booster(20, learning_rate=1e4, max_depth=3, random_state=0).fit(X, y)
    assert np.isfinite(model.predict_proba(X)).all()


@pytest.mark.parametrize("booster", BOOSTERS)
def test_an_outside_estimator_learns(booster):
    X, y = load_wine(return_X_y=True)
    model = booster(20, estimator=DecisionTreeClassifier(max_depth=5), random_state=0)
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.8
    with pytest.raises(ValueError, match="takes sample_weight"):
        booster(estimator=KNeighborsClassifier()).fit(X, y)


@pytest.mark.parametrize("initial", ["balanced", "uniform"])
@pytest.mark.parametrize("rated", [False, True])
@pytest.mark.parametrize("estimator", [None, DecisionTreeClassifier(max_depth=5)])
@pytest.mark.parametrize("K", [2, 4])
def test_adaboost_mh_follows_its_definition(initial, rated, estimator, K):
    (X, y), even = problem(n_classes=K), 1 / (400 * K)
    model = AdaBoostMH(
        8, max_depth=3, initial_weights=initial, confidence_rated=rated, estimator=estimator
    ).fit(X, y)
    Y = 2 * np.eye(K)[y] - 1
    balanced = np.where(Y > 0, 1, 1 / (K - 1)) / 800
    W = start = balanced if initial == "balanced" else np.full(Y.shape, even)
    scores = np.zeros_like(Y)
    for member, record in zip(model.estimators_, model.history_, strict=True):
        h = by_class(member.predict(model.encode(X)))
        edge = (W * Y * np.sign(h)).sum()
        vote = 1 if rated else np.log((1 + edge) / (1 - edge)) / 2
        assert (record["edge"], record["vote"]) == pytest.approx((edge, vote), rel=1e-4)
        if rated and estimator is None:
            leaves = member.apply(model.encode(X))
            up, down = ((W * (side * Y > 0))[leaves == leaves[0]].sum(axis=0) for side in (1, -1))
            assert_allclose(h[0], np.log((up + even) / (down + even)) / 2, atol=1e-4)
        W = W * np.exp(-vote * Y * h)
        W, scores = W / W.sum(), scores + vote * h
    assert_array_equal(model.predict(X), scores.argmax(axis=1))
    # Schapire and Singer's bound on the Hamming loss.
    assert start[Y * scores <= 0].sum() <= column(model, "normaliser").prod() < 1


def test_sm_boosts_gradient_and_step_match_autograd():
    import torch

    X, y = problem()
    random = np.random.default_rng(0)
    costs, weights = random.random((400, 4)), random.random(400)
    costs.flat[:2] = 0, 1
    model = SoftmaxBoost(6, max_depth=3, random_state=0)
    scores, mass = np.zeros((400, 4)), weights / weights.sum()

    def autograd(scores):
        psi = torch.tensor(scores, requires_grad=True)
        risk = (psi.softmax(dim=1) * torch.tensor(costs * mass[:, None])).sum()
        risk.backward()
        return risk.item(), psi.grad.numpy() / mass[:, None]

    for _ in model.fit_rounds(X, y, weights, sample_costs=costs):
        (risk, gradient), record = autograd(scores), model.history_[-1]
        h = model.estimators_[-1].predict(model.encode(X))
        assert record["risk"] == pytest.approx(risk)
        assert record["gradient_norm"] == pytest.approx(np.sqrt(mass @ (gradient**2).sum(axis=1)))
        assert record["vote"] == pytest.approx(-mass @ (h * gradient).sum(axis=1) / 4)
        scores = model.decision_function(X)
        assert_allclose(model._state.gradient(), autograd(scores)[1], atol=1e-12)
    assert_allclose(model.predict_proba(X), softmax(scores, axis=1))


@pytest.mark.parametrize("seed", range(4))
def test_sm_boost_keeps_its_theorems(seed):
    n_classes = 2 + seed
    model = SoftmaxBoost(200, max_depth=3, random_state=seed).fit(*problem(seed, n_classes))
    slopes = model.estimator_weights_ * n_classes
    assert (-np.diff(column(model, "risk")) >= slopes[:-1] ** 2 / (2 * n_classes) - 1e-15).all()
    least_norm = np.minimum.accumulate(column(model, "gradient_norm"))
    bound = np.sqrt(2 / np.arange(1, 201)) / np.minimum.accumulate(column(model, "edge"))
    assert_allclose(column(model, "gradient_bound"), bound)
    assert (least_norm <= bound).all()


def test_labels_are_drawn_with_their_probabilities():
    g, costs = np.array([[0.1, 0.6, 0.3], [0, 0, 1]]), Lookup(1 - np.eye(3), np.zeros(2, "u4"))
    draws = CpuBackend(1).draw(g, costs, np.array([0.25, 0.75]), n_draws=20_000, seed=0)
    first, second = draws.labels.reshape(-1, 2).T
    assert_allclose(np.bincount(first) / 20_000, g[0], atol=0.01)
    assert (second == 2).all()
    assert_allclose(draws.wanted[::2], 0.25 * np.where(first == 0, 0.9, -0.1), rtol=1e-6)


@pytest.mark.parametrize("option", [{"line_search": True}, {"n_draws": 8}])
def test_sm_boosts_options_lower_the_risk_sooner(option):
    plain, other = (SoftmaxBoost(30, max_depth=4, random_state=0, **o) for o in ({}, option))
    assert other.fit(*problem()).history_[-1]["risk"] < plain.fit(*problem()).history_[-1]["risk"]


def test_costs_keyed_by_label_give_the_model_of_the_matrix():
    X, y = problem(n_classes=2)
    names, matrix = np.array(["cat", "dog"]), np.array([[0, 5], [1, 0]])
    by_matrix = SoftmaxBoost(20, costs=matrix, random_state=0).fit(X, y)
    by_label = SoftmaxBoost(20, costs={"cat": {"dog": 5}}, random_state=0).fit(X, names[y])
    by_row = SoftmaxBoost(20, random_state=0).fit(X, y, sample_costs=matrix[y])
    assert_array_equal(by_label.predict(X), names[by_matrix.predict(X)])
    assert_array_equal(by_label.predict_proba(X), by_matrix.predict_proba(X))
    assert_array_equal(by_row.predict_proba(X), by_matrix.predict_proba(X))
    with pytest.raises(ValueError, match="names 'cow'"):
        SoftmaxBoost(costs={"cat": {"cow": 5}}).fit(X, names[y])


@pytest.mark.parametrize(
    ("costs", "said"),
    [(np.eye(3), "shape"), ([[0, np.nan], [1, 0]], "finite"), ([[1, 1], [2, 2]], "nothing")],
)
def test_useless_costs_are_refused(costs, said):
    with pytest.raises(ValueError, match=said):
        SoftmaxBoost(costs=costs).fit(*problem(n_classes=2))


def test_training_on_costs_lowers_the_test_cost():
    X, y = make_classification(3000, 8, class_sep=0.5, flip_y=0.2, random_state=0)
    costs = np.array([[0, 1], [10, 0]])
    aware, blind = (
        SoftmaxBoost(200, costs=c, max_depth=3, random_state=0).fit(X[:1500], y[:1500])
        for c in (costs, None)
    )
    paid = [costs[y[1500:], model.predict(X[1500:])].mean() for model in (aware, blind)]
    assert paid[0] < 0.7 * paid[1]


@pytest.mark.parametrize("rounds", [6, 7])
def test_martiboost_matches_a_naive_branching_program(rounds):
    X, y = problem(n_classes=2)
    model = MartiBoost(rounds, epsilon=0.9, random_state=0).fit(X, y)
    codes, count, answer = model.encode(X), np.zeros(400, int), np.full(400, -1)
    for t, layer in enumerate(model.estimators_):
        for i, rows in [(i, (count == i) & (answer < 0)) for i in np.unique(count[answer < 0])]:
            share = np.bincount(y[rows], minlength=2) / np.bincount(y)
            if share.min() <= 0.9 / (rounds * (rounds + 1)):
                answer[rows] = share.argmax()
                continue
            votes, weights = layer.nodes[1][2 * i - t].predict(codes[rows]), 1 / share[y[rows]]
            weights /= np.bincount(y)[y[rows]]
            stump = DecisionTreeClassifier(max_depth=1).fit(codes[rows], y[rows], weights)
            assert weights @ (votes == y[rows]) == pytest.approx(
                weights @ (stump.predict(codes[rows]) == y[rows]), rel=1e-6
            )
            count[rows] += votes
    assert (answer >= 0).any()
    assert_array_equal(model.predict(X), np.where(answer < 0, count >= rounds / 2, answer))


def test_noise_on_long_and_servedios_problem_defeats_adaboost_but_not_martiboost():
    X, y, n = long_servedio(1, train=4000, test=2000)
    noisy = y[:n] * np.where(np.arange(n) < n // 10, -1, 1)

    def error(model, labels):
        return 1 - model.fit(X[:n], labels).score(X[n:], y[n:])

    assert error(SAMME(max_depth=1, random_state=0), y[:n]) < 0.01
    assert error(SAMME(max_depth=1, random_state=0), noisy) > 0.25
    assert error(MartiBoost(random_state=0), noisy) < 0.1
