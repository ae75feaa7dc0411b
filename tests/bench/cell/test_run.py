"""One cell, the store and the pool."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import metrics

from boostbench.cell.fit import Fit
from boostbench.cell.rounds import recorded
from boostbench.cell.scoring import score
from boostbench.cell.selection import candidates, validation_splits
from boostbench.data.catalogue import entry
from boostbench.data.loading import load
from boostbench.errors import UserError
from boostbench.executors.machine import group, lay_out
from boostbench.executors.worker import Job, run_job, run_jobs
from boostbench.planning.config import Profile, Selection
from boostbench.planning.plan import make_plan
from boostbench.results.store import Store, read
from boostzoo.data.folds import Splitter

STORED = Path(__file__).with_name("format-1.json")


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


def test_curves_keep_round_numbers_and_the_last():
    assert recorded(3) == [1, 2, 3]
    assert recorded(1234) == [*range(1, 100), *range(100, 1000, 10), 1000, 1100, 1200, 1234]


def test_the_store_retrains_for_new_libraries_and_for_a_cut_file(tmp_path):
    (cell,) = cells()
    result = run_job(Job(cell, entry("wine"), load("wine").hash(), "cpu", tmp_path), 1).result
    Store(tmp_path).save(result)
    store, upgraded = Store(tmp_path), cell.model_copy(update={"libraries": {"numpy": "9"}})
    assert store.has(cell, result.key, "cpu")
    assert not store.has(upgraded, result.key, "cpu")
    assert store.best(upgraded, result.key) == result
    (path,) = tmp_path.glob("*.json")
    path.write_bytes(path.read_bytes()[:100])
    assert not store.has(cell, result.key, "cpu")


def test_a_result_of_format_1_opens_whole_and_a_later_one_is_refused(tmp_path):
    content = json.loads(STORED.read_text())
    assert read(STORED).model_dump(mode="json") == content | {"details": {}}
    (tmp_path / "later.json").write_text(json.dumps(content | {"format": 3}))
    with pytest.raises(UserError, match="format 3"):
        read(tmp_path / "later.json")


def test_a_store_of_format_2_opens_whole():
    paths = sorted(STORED.with_name("format-2").iterdir())
    found = [Store(paths[0].parent).results(path.name.partition("-")[0])[0] for path in paths]
    assert [r.model_dump(mode="json") for r in found] == [json.loads(p.read_text()) for p in paths]
    assert {"margins", "doubtful"} <= {name for result in found for name in result.details}


@pytest.mark.parametrize(
    ("jobs", "device", "most", "gpus", "layout", "together"),
    [
        (99, "cpu", None, 0, (16, [], 1), 1),
        (3, "cpu", None, 0, (3, [], 5), 1),
        (99, "cpu", 64, 0, (16, [], 1), 1),
        (99, "cuda", None, 1, (0, ["0"], 16), 4),
        (4, "cuda", None, 2, (0, ["0", "1"], 8), 2),
        (99, "cuda", 1, 2, (0, ["0"], 16), 1),
    ],
)
def test_slots_share_out_cores_and_gpus(jobs, device, most, gpus, layout, together, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    groups = group(
        [Job(cells(boosters="plain-ensemble")[0], entry("wine"), "", device, Path())] * jobs,
        most,
        gpus,
    )
    assert (len(groups[0]), sum(map(len, groups))) == (together, jobs)
    assert lay_out(groups, most, 16, gpus) == layout


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_cells_in_threads_share_their_first_network_and_score_as_alone(device, tmp_path):
    boosters = ["class-weighted", "sample-weighted", "plain-ensemble"]
    planned = cells(datasets=["digits"], boosters=boosters, rounds=2, shared={"epochs": 3})
    jobs = [Job(c, entry("digits"), load("digits").hash(), device, tmp_path / "a") for c in planned]
    together = [done.result for done in run_jobs(jobs, threads=3)]
    assert len(list(tmp_path.rglob("*.pt"))) == 1 + 3
    assert len({result.curve["test_error_pct"][0] for result in together}) == 1
    # Each is charged for the network, whichever of them trained it.
    first = [result.curve["fit_seconds"][0] for result in together]
    assert min(first) > 0
    alone = run_job(replace(jobs[0], checkpoints=tmp_path / "b"), 1).result
    slack = 0 if device == "cpu" else 3
    assert alone.curve["test_error_pct"] == pytest.approx(
        together[0].curve["test_error_pct"], abs=slack
    )


def test_a_networks_details_follow_their_definitions(tmp_path):
    (cell,) = cells(datasets=["digits"], boosters={"class-weighted": {"epochs": 2}}, rounds=2)
    run = fit(cell, tmp_path)
    curve, _, details = score(run, model := run.train({}))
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
