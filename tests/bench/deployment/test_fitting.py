"""`boostbench fit`: its scores, its threshold, the columns that matter, and its folder."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from customers import QUICK, customers, written
from sklearn import metrics

from boostbench.data.dataset import UNCHECKED, Dataset
from boostbench.deployment import importance
from boostbench.deployment.card import Card
from boostbench.deployment.held_out import Fold, splits
from boostbench.deployment.model import FittedModel
from boostbench.deployment.threshold import Aim
from boostbench.deployment.training import Training
from boostbench.planning import example_booster, plugins
from boostbench.results.metrics import METRICS


@pytest.fixture
def fit(command):
    def run(options=QUICK, table=None):
        (customers() if table is None else table).to_csv("t.csv", index=False)
        command(f"fit t.csv --target left --out m {options}")
        return Card.read(Path("m"))

    return run


@pytest.mark.parametrize(
    "options",
    [
        "--rounds 30",
        "--booster samme --rounds 20",
        "--booster sklearn-hgb --rounds 10",
        "--booster linear",
        "--booster sklearn.linear_model.RidgeClassifier",
    ],
)
def test_any_booster_is_fitted_and_says_which_columns_matter(options, fit, command):
    table = customers()[["spend", "visits", "noise", "left"]]
    card = fit(options, table)
    assert next(iter(card.importances.shares)) == "spend"
    assert sum(card.importances.shares.values()) == pytest.approx(1, abs=1e-4)
    assert (card.rows, card.held_out.rows) == (300, 300)
    command("predict m t.csv --out out.csv")
    assert (written()["prediction"] == table["left"]).mean() > 0.75


def test_held_out_scores_are_not_those_of_the_training_rows(fit, command):
    table = customers().assign(left=np.random.default_rng(5).choice(["yes", "no"], 300))
    card = fit("--booster sklearn.tree.DecisionTreeClassifier", table)
    command("predict m t.csv --out out.csv")
    assert (written()["prediction"] == table["left"]).all()
    assert 40 < card.held_out.metrics["test_error_pct"] < 60


def test_test_rows_are_scored_and_change_nothing(fit, command):
    (test := customers(200, seed=1)).to_csv("test.csv", index=False)
    alone, card = fit(f"{QUICK} --recall 0.9"), fit(f"{QUICK} --recall 0.9 --test test.csv")
    assert card.model_copy(update={"test": None}) == alone
    command("predict m test.csv --out out.csv")
    truth, found = test["left"] == "yes", written()
    said_yes = found["prediction"] == "yes"
    assert (said_yes == (found["p_yes"] >= card.threshold.value)).all()
    assert card.test.recall["yes"] == pytest.approx(metrics.recall_score(truth, said_yes))
    assert card.test.precision["yes"] == pytest.approx(metrics.precision_score(truth, said_yes))
    assert card.test.metrics["auc"] == pytest.approx(metrics.roc_auc_score(truth, found["p_yes"]))
    assert 0.9 <= card.held_out.recall["yes"] < 0.92


@pytest.mark.parametrize("booster", ["sm-boost", "noise-aware"])
def test_checked_rows_set_the_threshold_and_the_scores_for_true_classes(booster):
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 2))
    truth = (X[:, 0] + random.normal(size=3000) / 2 > 0.3).astype(int)
    given = truth * (random.random(3000) < 0.5)  # half of the positives are hidden
    checked = np.where(random.random(3000) < 0.15, truth, UNCHECKED)
    data = Dataset.of(X, given, checked=checked, chances=np.full(3000, 0.15))
    unfitted = plugins.build(booster, {"max_depth": 2}, 30)
    model = Training(data, unfitted, aim=Aim("1", costs=(1, 1))).run(booster, "made up", {})
    error_pct = 100 * np.mean(model.predict(X)["prediction"].astype(int) != truth)
    assert error_pct < 17  # the least possible is 14, and the labels alone would give about 30
    assert model.card.held_out.metrics["true_test_error_pct"] == pytest.approx(error_pct, abs=4)
    low, high = model.card.held_out.intervals["true_test_error_pct"]
    assert error_pct - 10 < low < error_pct < high < error_pct + 10
    assert ("own folds" in model.card.held_out.method) == (booster == "noise-aware")
    assert model.card.checked_rows == (checked != UNCHECKED).sum()


def test_held_out_rows_respect_groups_and_time():
    X, y = np.arange(100.0)[:, None], np.arange(100) % 2
    for train, out in splits(Dataset.of(X, y, groups=np.arange(100) // 4), seed=0):
        assert not set(train // 4) & set(out // 4)
    [(train, out)] = splits(Dataset.of(X, y, times=-X[:, 0]), seed=0)
    assert out.tolist() == list(range(20))


@pytest.mark.parametrize("seed", range(5))
def test_a_threshold_is_the_best_of_all_cuts(seed):
    random = np.random.default_rng(seed)
    p = random.random(80).round(1)  # with ties
    y = random.random(80) < p
    cuts = [p >= cut for cut in [*np.unique(p), 2]]

    def flagged(aim):
        return p >= aim.threshold("yes", p, y, np.ones(len(y))).value

    def cost(said):
        return 4 * (y & ~said).sum() + (~y & said).sum()

    assert cost(flagged(Aim(costs=(4, 1)))) == min(map(cost, cuts))
    best = max(metrics.balanced_accuracy_score(y, said) for said in cuts)
    assert metrics.balanced_accuracy_score(y, flagged(Aim())) == pytest.approx(best)
    for recall in 0.5, 0.9, 1:
        enough = [said.sum() for said in cuts if said[y].mean() >= recall]
        assert flagged(Aim(recall=recall)).sum() == min(enough)


def test_a_wide_table_is_narrowed_to_the_columns_that_matter(monkeypatch):
    monkeypatch.setattr(importance, "_MOST_SHUFFLES", 12)
    X = np.random.default_rng(0).normal(size=(600, 100))
    data = Dataset.of(X, X[:, 17] + X[:, 83] > 0)
    booster = plugins.build("sm-boost", {"max_depth": 2}, 20).fit(X[:400], data.y[:400])
    folds = [Fold(booster, np.arange(400, 600))]
    rises = importance.by_shuffling(folds, data, METRICS["log-loss"], seed=0)
    assert set(np.argsort(rises)[-2:]) == {17, 83}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--recall 90", "a share above 0 and up to 1"),
        ("--costs 0 1", "two numbers above 0"),
        ("--recall 0.9 --positive maybe", "Unknown class 'maybe'"),
        ("--positive yes", "goes with --recall or --costs"),
        ("--target city --recall 0.9", "needs two classes, but there are 3"),
        ("--booster sklearn.svm.LinearSVC --recall 0.9", "gives no probabilities"),
        ("--booster sammy", "The nearest is 'samme'"),
        ("--booster linear --device cuda", "The fit failed: device must be"),
        ("--out .", "exists, and is not a model"),
        ("--out t.csv/m", "cannot be written to"),
    ],
)
def test_a_bad_request_is_named_and_keeps_the_old_model(options, message, fit, churn_model):
    shutil.copytree(churn_model, "m")
    with pytest.raises(SystemExit, match=message):
        fit(options)
    assert Card.read(Path("m")) == Card.read(churn_model)


def test_a_model_is_replaced_whole_or_not_at_all(fit, churn_model, monkeypatch):
    shutil.copytree(churn_model, "m")
    Path("m/notes.txt").write_text("mine")
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="damaged"):
        patch.setattr("pickle.dumps", lambda _: b"")
        fit("--booster samme --rounds 5")
    assert FittedModel.open(Path("m")).card.booster == "sm-boost"
    assert fit("--booster samme --rounds 5").booster == "samme"
    assert Path("m/notes.txt").read_text() == "mine"
    assert sorted(path.name for path in Path().iterdir()) == ["m", "t.csv"]


def test_a_later_format_asks_for_an_upgrade(command, churn_model):
    card = shutil.copytree(churn_model, Path("m")) / "model.json"
    card.write_text(json.dumps(json.loads(card.read_bytes()) | {"format": 99, "new": 1}))
    with pytest.raises(SystemExit, match=r"format 99\. Upgrade boostbench"):
        command("predict m m/MLmodel")


def test_a_plugins_model_carries_its_source(fit, command, monkeypatch):
    def forget_plugins():
        for name in "plugins", "plugins.mine":
            sys.modules.pop(name, None)

    monkeypatch.setattr(sys, "path", list(sys.path))
    forget_plugins()
    Path("plugins").mkdir()
    shutil.copy(example_booster.__file__, "plugins/mine.py")
    fit("--booster mine --rounds 5")
    shutil.rmtree("plugins")
    forget_plugins()
    assert "Predicted 300 rows" in command("predict m t.csv")
    forget_plugins()


def test_only_log_model_reaches_mlflow_and_only_the_pickle_holds_values(fit, monkeypatch):
    import mlflow

    table = customers().replace("Köln", "Secretville")
    fit(table=table)
    assert not list(Path().glob("ml*"))
    Path("m/predictions.csv").write_text("Secretville")
    card = fit(f"{QUICK} --log-model", table)

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('mlflow.db').absolute()}")
    client = mlflow.MlflowClient()
    [logged] = client.search_logged_models([client.get_experiment_by_name("models").experiment_id])
    run = client.get_run(logged.source_run_id)
    assert run.data.metrics == pytest.approx(card.held_out.metrics, abs=1e-4)
    assert len(mlflow.pyfunc.load_model(logged.model_uri).predict(table)) == len(table)
    stored = [path for path in [Path("mlflow.db"), *Path("mlruns").rglob("*")] if path.is_file()]
    assert [path.name for path in stored if b"Secretville" in path.read_bytes()] == ["booster.pkl"]
