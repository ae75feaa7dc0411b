"""What a real MLflow store shows after reruns, deletions and outages."""

import shutil
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from mlflow import MlflowClient
from mlflow.entities import ViewType

from boostbench.errors import UserError
from boostbench.report.comparison import comparisons, headline
from boostbench.results.study import Study
from boostbench.tracking.server import serve
from boostbench.tracking.tracker import Tracker

SLOW = """
import time
from boostzoo import SAMME

class Slow(SAMME):
    def start(self, task):
        time.sleep(0.3)
        return super().start(task)
"""


def in_view(client, experiment, stage=ViewType.ACTIVE_ONLY):
    """In the order of the UI."""
    return client.search_runs([client.get_experiment_by_name(experiment).experiment_id], "", stage)


def names(runs):
    return [run.info.run_name for run in runs]


@pytest.fixture
def study(finished):
    """Of one seed, which is quicker to log."""
    whole = Study.open(finished.path / "results/test")
    return replace(whole, done=[done for done in whole.done if done[0].title.endswith("seed 0")])


@pytest.fixture
def publish(finished, study, tmp_path, monkeypatch):
    """From a folder of its own, whose store starts as a copy, since making one is slow."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(finished.path / "mlflow.db", tmp_path)

    def publish(study=study):
        tracker = Tracker("mine", study.boosters)
        tracker.publish(study, finished.path / "results/test", [Path("report.md")])
        return MlflowClient(f"sqlite:///{tmp_path / 'mlflow.db'}")

    return publish


def test_means_and_cells_have_the_reports_order_and_all_four_metrics(finished):
    study, runs = Study.open(finished.path / "results/test"), finished.runs()
    every = [headline(study), *comparisons(study)[0].conditions.values()]
    expected = [
        (f"{booster}, mean, {ranked.condition or 'all conditions'}", mean)
        for ranked in every
        for booster, mean in ranked.table["mean"].items()
    ]
    assert [(run.info.run_name, run.data.metrics["test_error_pct"]) for run in runs[:12]] == [
        (name, pytest.approx(mean, abs=1e-4)) for name, mean in expected
    ]
    assert [run.data.metrics["place"] for run in runs[:12]] == [1, 2, 3, 4] * 3

    columns = ["test_error_pct", "balanced_error_pct", "auc", "log_loss"]
    logged = {run.info.run_name: [run.data.metrics.get(name) for name in columns] for run in runs}
    by_cell = [logged[cell.title] for cell, _ in study.done]
    np.testing.assert_allclose(by_cell, study.finals[columns], atol=1e-4)
    clean = study.finals.query("booster == 'samme' and condition == 'clean'")
    np.testing.assert_allclose(logged["samme, mean, clean"], clean[columns].mean(), atol=1e-4)


def test_a_file_is_corrected_and_then_restored(workspace):
    def run(rows):
        (workspace.path / "rows.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in rows))
        boosters = "--booster=samme", "--booster=commonest-class"
        options = "--target=y", "--seeds=1", "--noise=0", "--rounds=2"
        workspace.run("boostbench", "run", "rows.csv", *options, *boosters)
        runs = workspace.runs()
        assert len(set(names(runs))) == len(runs) == 5
        winner = headline(Study.open(next(workspace.path.glob("results/run-*")))).leader
        assert runs[0].data.params["booster"] == winner
        return {run.info.run_id for run in runs}

    rows = [(x**1.1, int(x < 30)) for x in range(60)]
    first = run(rows)
    assert not first & run([(x, int(x < 20)) for x, _ in rows])
    assert run(rows) == first
    (name,) = {found.name for found in workspace.client.search_experiments()} - {"Default"}
    superseded = in_view(workspace.client, name, ViewType.DELETED_ONLY)
    assert [run.data.tags["superseded"] for run in superseded] == ["true"] * 5


def test_a_run_that_a_person_deleted_stays_deleted_and_their_own_runs_stay(publish, study):
    client = publish()
    runs = in_view(client, "mine")
    client.create_run(runs[0].info.experiment_id, run_name="by hand")
    for run in runs[1], runs[-1]:
        client.delete_run(run.info.run_id)
    left = sorted(names(in_view(client, "mine")))
    publish(replace(study, done=study.done[:2]))
    assert len(in_view(client, "mine")) == 2 + 2 + 1 + 1
    publish()
    assert sorted(names(in_view(client, "mine"))) == left


def test_a_deleted_experiment_stays_deleted(publish, study):
    small = replace(study, done=study.done[:2])
    client = publish(small)
    client.delete_experiment(client.get_experiment_by_name("mine").experiment_id)
    publish(small)
    assert client.get_experiment_by_name("mine").lifecycle_stage == "deleted"
    assert len(in_view(client, "mine (2)")) == 5


def test_boosters_keep_apart_in_colour_when_one_joins(publish, study):
    def named(*labels):
        pairs = zip(labels, study.done, strict=False)
        done = [
            (cell.model_copy(update={"name": label}), result) for label, (cell, result) in pairs
        ]
        return replace(study, done=done[::-1])

    publish(named("old"))
    runs = [run.data for run in in_view(publish(named("old", "new")), "mine") if run.data.params]
    looks = {(run.params["booster"], run.tags["mlflow.runColor"]) for run in runs}
    assert len(looks) == len({colour for _, colour in looks}) == 2


def test_storage_that_needs_another_package_is_explained(publish, study, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)  # so that nothing can be sent anywhere
    client = MlflowClient("sqlite:///" + str(Path("mlflow.db").absolute()))
    client.create_experiment("mine", "s3://bucket/runs")
    with pytest.raises(UserError, match=r"copied to s3://bucket/runs\. That takes .* boto3"):
        publish(replace(study, done=study.done[:2]))
    assert Counter(run.data.tags["kind"] for run in in_view(client, "mine")) == {
        "cell": 2,
        "mean": 2,
    }


def test_a_shared_server_that_stops_midway(
    workspace, publish, study, services, wait_for, monkeypatch, capsys
):
    port = services.free_port()
    command = f"mlflow server --host 127.0.0.1 --port {port} --workers 1"
    server = services.start("mlflow", command)
    workspace.plugin("slow", SLOW)
    workspace.profile(datasets=["wine"], boosters=["slow"], seeds=12, rounds=3)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"http://127.0.0.1:{port}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    wait_for(lambda: services.listening(port))
    process = workspace.start("boostbench", "stage", "plan", "fetch", "run", "publish")
    next(line for line in process.stdout if line.startswith("[2/12]"))
    services.kill(server)
    assert "Results are safe" in process.communicate(timeout=300)[0]
    assert len(stored := workspace.stored()) == 12

    services.start("mlflow", command)
    wait_for(lambda: services.listening(port))
    workspace.stages()
    assert workspace.stored() == stored
    assert not (workspace.path / "mlflow.db").exists()
    client = MlflowClient(uri)
    name = (workspace.path / "results/.mlflow-name").read_text().strip() + "/test"
    runs = in_view(client, name)
    assert len(set(names(runs))) == len(runs) == 14
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert "report.html" in {file.path for file in client.list_artifacts(runs[1].info.run_id)}

    # A colleague gets an experiment of their own or, if they ask, joins this one and spares it.
    theirs = replace(study, done=study.done[:2])
    publish(theirs)
    serve(None)
    assert ["/mine: " in line for line in capsys.readouterr().out.splitlines()] == [True, False]
    assert len(in_view(client, name)) == 14
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", name)
    publish(theirs)
    assert len(in_view(client, name)) == 14 + 5
