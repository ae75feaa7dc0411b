"""One cell."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import metrics

from boostbench.cell.fit import Fit
from boostbench.cell.rounds import recorded
from boostbench.cell.scoring import score
from boostbench.cell.selection import candidates, validation_splits
from boostbench.data.dataset import UNCHECKED, Dataset
from boostbench.data.loading import load
from boostbench.errors import UserError
from boostbench.planning.config import Profile, Selection
from boostbench.planning.plan import make_plan
from boostzoo.data.folds import Splitter


def cells(**settings):
    given = {"datasets": ["wine"], "boosters": ["samme"], "seeds": 1, "rounds": 10} | settings
    return make_plan("test", Profile.model_validate(given)).cells


def fit(cell, tmp_path, data=None):
    return Fit(cell, data or load(cell.dataset), "cpu", 1, tmp_path / "checkpoint")


def test_boosters_share_their_noisy_labels_and_test_labels_stay_clean(tmp_path):
    before = load("wine").y.copy()
    first, second = (fit(c, tmp_path) for c in cells(boosters=["samme", "sm-boost"], noise=0.2))
    assert_array_equal(first.y, second.y)
    assert_array_equal(first.rows, second.rows)
    assert first.corrupted.sum() == round(0.2 * len(first.y))
    assert_array_equal(first.data.y, before)


def test_every_booster_gets_the_same_checked_rows_and_no_credit_for_them(tmp_path):
    noise = {"kind": "lopsided", "checked": 40}
    ours, other = (fit(c, tmp_path) for c in cells(boosters=["noise-aware", "samme"], noise=noise))
    model, _ = ours.train({}), other.train({})
    checked = np.isin(np.arange(len(ours.y)), list(ours.checks.chances))
    assert ours.checks == other.checks
    assert checked.sum() == 40
    assert ours.corrupted[checked].mean() > 1.5 * ours.corrupted[~checked].mean()
    assert_array_equal(other.y, np.where(checked, ours.truth, ours.y))

    details = score(ours, model).details
    assert details["noise_low"] < details["changed_share"] < details["noise_high"]
    unchecked = ours.corrupted[~checked], model.label_doubt_[~checked]
    assert details["doubt_precision"] == metrics.average_precision_score(*unchecked)


def test_test_rows_choose_nothing(tmp_path):
    (cell,) = cells(datasets=["digits"], boosters={"samme": {"grid": {"max_depth": [1, 6]}}})
    data = replace(load(cell.dataset), n_train=1000)
    X, y = data.X.copy(), data.y.copy()
    X[data.n_train :], y[data.n_train :] = 0, 0
    fits = [fit(cell, tmp_path, d) for d in (data, replace(data, X=X, y=y))]
    real, blanked = (f.train(f.select()) for f in fits)
    assert fits[0].progress.selection == fits[1].progress.selection
    assert real.history_ == blanked.history_
    assert real.max_depth == 6  # ten stumps cannot tell ten digits apart


def test_selection_keeps_to_its_budget():
    budget = Selection(candidates=3, rows=400)
    assert len(candidates({"a": [1, 2, 3], "b": [1, 2]}, budget, seed=0)) == 3
    splits = list(validation_splits(Splitter(np.arange(5000), np.arange(5000) % 3), budget, seed=0))
    assert [(len(fit), len(score)) for fit, score in splits] == [
        (400 - len(s), len(s)) for _, s in splits
    ]
    assert not any(set(fit) & set(score) for fit, score in splits)
    assert (
        len(
            list(
                validation_splits(
                    Splitter(np.arange(9000), np.arange(9000) % 3), Selection(), seed=0
                )
            )
        )
        == 1
    )


def test_costs_are_scored_for_all_and_trained_on_unless_declined(tmp_path):
    boosters = {"sm-boost": {}, "blind": {"booster": "sm-boost", "costs": None}, "samme": {}}
    matrix = np.array([[0, 7, 1], [1, 0, 1], [1, 1, 0]])
    models = []
    for cell in cells(boosters=boosters, noise=0.4, costs={"wine": {"class_0": {"class_1": 7}}}):
        run = fit(cell, tmp_path)
        models.append(run.train({}))
        truth, predicted = run.data.y[run.test], models[-1].predict(run.data.X[run.test])
        assert score(run, models[-1]).curve["test_cost"][-1] == matrix[truth, predicted].mean()
    assert_array_equal(models[0].costs, matrix)
    assert models[1].costs is None


def test_the_weight_on_corrupted_rows_is_sammes_own(tmp_path):
    run = fit(cells(noise=0.2, rounds=1)[0], tmp_path)
    model = run.train({})
    weights = np.exp(model.estimator_weights_[0] * (model.predict(run.X) != run.y))
    expected = 100 * weights[run.corrupted].sum() / weights.sum()
    assert score(run, model).curve["corrupted_weight_pct"] == pytest.approx([expected])


def test_the_metric_chooses_from_the_grid(tmp_path):
    """A split cannot lower the error on these rows, but it does rank them."""
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 2))
    data = Dataset.of(X, random.random(3000) < np.where(X[:, 0] > 0, 0.11, 0.002))
    tree = {"booster": "sklearn.tree.DecisionTreeClassifier", "max_depth": 1}
    boosters = {"tree": tree | {"grid": {"min_impurity_decrease": [1, 0]}}}
    chosen = {}
    for metric in "error", "auc", "log-loss":
        run = fit(cells(boosters=boosters, metric=metric)[0], tmp_path, data)
        chosen[metric] = run.select()["min_impurity_decrease"]
    assert chosen == {"error": 1, "auc": 0, "log-loss": 0}


def test_a_classifier_with_no_probabilities_cannot_be_chosen_by_them(tmp_path):
    boosters = {"sklearn.svm.SVC": {"grid": {"C": [1, 2]}}}
    run = fit(cells(boosters=boosters)[0], tmp_path)
    assert score(run, run.train(run.select())).predictions.probabilities is None
    with pytest.raises(UserError, match="gives no probabilities, so AUC"):
        fit(cells(boosters=boosters, metric="auc")[0], tmp_path).select()


def test_selection_keeps_a_customers_rows_together(tmp_path):
    """Labels are random by customer, so only a leak could let a neighbour predict them."""
    random, customer = np.random.default_rng(0), np.arange(900) // 3
    X = random.normal(size=(300, 3))[customer] + random.normal(0, 1e-4, (900, 3))
    data = Dataset.of(X, random.integers(0, 2, 300)[customer], groups=customer)
    boosters = {"sklearn.neighbors.KNeighborsClassifier": {"grid": {"n_neighbors": [1]}}}
    run = fit(cells(boosters=boosters)[0], tmp_path, data)
    found = score(run, run.train(run.select()))
    assert run.progress.selection[0]["loss"] > 0.4
    assert found.curve["test_error_pct"][-1] > 35
    assert len(set(found.predictions.groups)) == len(run.test) / 3


def test_a_checkpoint_cut_short_starts_its_cell_again(tmp_path):
    whole = fit(cells()[0], tmp_path)
    expected = whole.train({}).history_
    (tmp_path / "checkpoint").write_bytes(pickle.dumps(whole.progress)[:500])
    assert fit(cells()[0], tmp_path).train({}).history_ == expected


def test_doubts_alone_are_scored_on_the_changed_rows(tmp_path):
    run = fit(cells(noise=0.2)[0], tmp_path)
    model = run.train({})
    model.label_doubt_ = np.random.default_rng(0).normal(run.corrupted)
    details = score(run, model).details
    assert (details["doubt_precision"], details["doubt_auroc"]) == (
        metrics.average_precision_score(run.corrupted, model.label_doubt_),
        metrics.roc_auc_score(run.corrupted, model.label_doubt_),
    )
    assert details["doubtful"][0]["position"] == run.rows[model.label_doubt_.argmax()]
    model.label_doubt_ = [0.5]
    with pytest.raises(UserError, match="a finite number for each of 125 rows"):
        score(run, model)


def test_curves_keep_round_numbers_and_the_last():
    assert recorded(3) == [1, 2, 3]
    assert recorded(120, coarse=True) == [1, 2, 5, 10, 20, 50, 100, 120]
    assert recorded(1234) == [*range(1, 100), *range(100, 1000, 10), 1000, 1100, 1200, 1234]


def test_a_networks_details_follow_their_definitions(tmp_path):
    (cell,) = cells(datasets=["digits"], boosters={"class-weighted": {"epochs": 2}}, rounds=2)
    run = fit(cell, tmp_path)
    _, curve, _, details = score(run, model := run.train({}))
    X, truth = run.data.X[run.test], run.data.y[run.test]
    p, alone = model.predict_proba(X), [n.predict_proba(model.encode(X)) for n in model.estimators_]
    top5 = 100 * (1 - metrics.top_k_accuracy_score(truth, p, k=5))
    worst = 100 * (1 - metrics.recall_score(truth, p.argmax(axis=1), average=None).min())
    assert (curve["top5_error_pct"][1], curve["worst_tenth_error_pct"][1]) == pytest.approx(
        (top5, worst)
    )
    precision = metrics.average_precision_score(truth, alone[1], average=None)
    assert details["network_precision"][1] == pytest.approx(precision, abs=1e-3)
    differ = 100 * np.mean(alone[0].argmax(axis=1) != alone[1].argmax(axis=1))
    assert details["disagreement_pct"] == pytest.approx([differ], abs=1e-3)
    below = np.interp(0, details["margins"][1], range(101))
    assert below == pytest.approx(curve["train_error_pct"][1], abs=1)
    assert len(details["epoch_loss"]) == 4


def test_a_checked_row_trains_a_fit_or_scores_it(tmp_path):
    data = load("wine")
    is_checked = np.arange(len(data.y)) % 4 == 0
    checked = np.where(is_checked, (data.y + 1) % 3, UNCHECKED)
    data = replace(data, checked=checked, chances=np.where(is_checked, 0.25, 1))
    scored = []
    for cell in cells(folds=3):
        run = fit(cell, tmp_path, data)
        assert_array_equal(run.y, np.where(is_checked, checked, data.y)[run.rows])
        predictions = score(run, run.train({})).predictions
        own = predictions.rows[predictions.checked != UNCHECKED]
        assert not np.isin(own, run.rows).any()
        scored += own.tolist()
    assert sorted(scored) == np.flatnonzero(is_checked).tolist()
