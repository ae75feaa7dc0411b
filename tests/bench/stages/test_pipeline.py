"""The commands, with real DVC and MLflow."""

import os
import shutil
import signal
import socket
from collections import Counter

import numpy as np
import pandas as pd
import psutil
import pytest

from boostbench.data.loading import load
from boostbench.data.splits import Split
from boostbench.results.store import Store, read
from boostzoo import SAMME

SMALL = ("boostbench", "run", "iris", "--noise", "0", "--seeds", "1", "--rounds", "8")
FOUR = [f"--booster={name}" for name in ("noise-aware", "samme", "adaboost-mh", "sm-boost")]


def stalled(space):
    return (space.path / "rounds").exists() and "5" in (space.path / "rounds").read_text()


def alive(processes):
    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(running, processes))


def test_repro_ends_with_the_table_and_fills_mlflow(finished):
    errors = pd.read_csv(finished.path / "results/test/errors.csv")
    last = errors.query("dataset == 'wine' and booster == 'sm-boost' and noise > 0 and round == 20")
    shown = f"{last['test_error_pct'].mean():.2f} ±{last['test_error_pct'].std():.2f}"
    assert shown in finished.said.rpartition("Test error in %")[2]

    runs = {run.info.run_name: run for run in finished.runs()}
    assert Counter(run.data.tags["kind"] for run in runs.values()) == {
        "cell": 32,
        "mean": 12,
        "summary": 1,
    }
    run = runs["sm-boost on wine, 20% noise, seed 1"]
    expected = {"dataset": "wine", "booster": "sm-boost", "noise": "0.2", "n_estimators": "20"}
    assert expected.items() <= run.data.params.items()
    assert run.data.tags["data_hash"] == load("wine").hash()
    assert run.data.tags["version.numpy"] == np.__version__
    assert run.data.tags["mlflow.source.git.commit"] in finished.run("git", "rev-parse", "HEAD")
    assert run.data.tags["hardware"]
    assert run.data.metrics["fit_seconds"] > 0
    curve = errors.query("dataset == 'wine' and booster == 'sm-boost' and noise > 0 and seed == 1")
    for name in ("test_error_pct", "train_error_pct"):
        logged = {
            m.step: m.value for m in finished.client.get_metric_history(run.info.run_id, name)
        }
        assert {1, 10, 20} <= logged.keys()
        assert curve.set_index("round")[name][list(logged)].tolist() == pytest.approx(
            list(logged.values()), abs=1e-4
        )
    artifacts = finished.client.list_artifacts(runs["summary of test"].info.run_id)
    wanted = {"report.html", "report.md", "tables.tex", "errors.csv", "summary.csv", "figures"}
    assert {artifact.path for artifact in artifacts} == wanted


def test_a_cells_error_is_that_of_the_estimator_fitted_by_hand(finished):
    data = load("wine")
    train, test = Split().rows(data, seed=1, fold=None)
    model = SAMME(20, max_depth=20, random_state=1).fit(data.X[train], data.y[train])
    errors = pd.read_csv(finished.path / "results/test/errors.csv")
    rows = errors.query(
        "dataset == 'wine' and booster == 'deep_samme' and noise == 0 and seed == 1"
    )
    # It ends after one tree, and the tables carry that tree on and mark it.
    assert rows["rounds_fitted"].tolist() == [1] * 20
    expected = 100 * (1 - model.score(data.X[test], data.y[test]))
    assert rows["test_error_pct"].tolist() == pytest.approx([expected] * 20, abs=1e-4)
    assert "† marks a fit that stopped" in (finished.path / "results/test/report.md").read_text()


def test_only_edits_retrain_and_mlflow_can_be_rebuilt(workspace, plugin):
    def repro(boosters):
        workspace.profile(datasets=["iris"], seeds=1, rounds=8, boosters=boosters)
        workspace.run("dvc", "repro")
        return workspace.stored(), {run.info.run_id for run in workspace.runs()}

    first = repro(["samme", "waits"])
    assert [len(part) for part in first] == [2, 5]
    assert repro(["samme", "waits"]) == first
    assert repro(["waits", "samme"]) == first

    plugin.write_text(plugin.read_text() + "EDITED = True\n")
    stored, runs = repro(["samme", "waits"])
    assert first[0].items() < stored.items()
    assert (len(stored), len(runs)) == (3, 5)

    moved = shutil.move(workspace.path, workspace.path.with_name("moved"))
    workspace.path = moved
    (moved / "mlflow.db").unlink()
    assert [len(part) for part in repro(["samme", "waits"])] == [3, 5]
    assert workspace.stored() == stored


def test_a_mistake_stops_repro_before_any_training(workspace):
    workspace.profile(datasets=["iris"], boosters={"samme": {"max_dept": 3}})
    said = workspace.run("dvc", "repro", ok=False)
    assert "profiles.test.boosters.samme: Unknown parameter 'max_dept'" in said
    assert "nearest is 'max_depth'" in said
    assert "Traceback" not in said
    params = workspace.path / "params.yaml"
    params.write_text(params.read_text().replace("profile: test", "profile: tset"))
    assert "nearest is 'test'" in workspace.run("dvc", "repro", ok=False)
    assert not workspace.stored()


@pytest.mark.usefixtures("plugin")
def test_failures_spare_the_other_cells_and_only_they_are_retried(workspace):
    names = "samme", "raises", "crashes", "sm-boost", "hangs", "swells"
    boosters = [f"--booster={name}" for name in names]
    said = workspace.run(*SMALL, *boosters, "--time-limit=6", "--memory-limit=0.9", ok=False)
    report = (workspace.path / "results/run-iris/report.md").read_text()
    for reason in "RuntimeError: the plugin is broken", "with code 3", "of 6 s", "of 0.9 GB":
        assert reason in said
        assert reason in report
    assert "4 of 6 cells failed" in said
    stored = workspace.stored()
    assert len(stored) == 2
    assert "4 of 6 cells have no result" in report
    assert "2 of 4 cells to train" in workspace.run(*SMALL, *boosters[:4], ok=False)
    assert workspace.stored() == stored


@pytest.mark.usefixtures("plugin")
@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_a_stopped_run_keeps_its_cells_and_goes_on_mid_cell(workspace, how, wait_for):
    command = (*SMALL, "--booster=samme", "--booster=waits", "--jobs=1")
    (workspace.path / "stall").touch()
    process = workspace.start(*command, start_new_session=True)
    next(line for line in process.stdout if line.startswith("[1/2]"))
    wait_for(lambda: stalled(workspace))

    def last_steps():
        runs = workspace.runs()
        curves = (
            workspace.client.get_metric_history(r.info.run_id, "test_error_pct") for r in runs
        )
        return {
            r.info.status: max([m.step for m in c], default=0)
            for r, c in zip(runs, curves, strict=True)
        }

    wait_for(lambda: last_steps() == {"FINISHED": 8, "RUNNING": 4})  # while the cell is training
    workers = psutil.Process(process.pid).children(recursive=True)
    if how == "kill":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[0]
    assert process.returncode
    wait_for(lambda: not alive(workers))
    assert how == "kill" or last_steps() == {"FINISHED": 8}

    (workspace.path / "stall").unlink()
    assert "1 of 2 cells to train" in workspace.run(*command)
    assert (workspace.path / "rounds").read_text().split() == list("123455678")
    errors = pd.read_csv(workspace.path / "results/run-iris/errors.csv").groupby("booster")
    for name in ("test_error_pct", "train_error_pct"):
        assert errors.get_group("waits")[name].tolist() == errors.get_group("samme")[name].tolist()
    assert not list(workspace.path.glob("results/*/checkpoints/*"))
    assert [run.info.status for run in workspace.runs()] == ["FINISHED"] * 5
    (waited,) = (run for run in workspace.runs() if run.info.run_name.startswith("waits on"))
    logged = workspace.client.get_metric_history(waited.info.run_id, "test_error_pct")
    assert sorted(metric.step for metric in logged) == list(range(1, 9))


def test_commands_started_together_log_each_run_once(workspace):
    processes = [workspace.start(*SMALL, *FOUR) for _ in range(4)]
    for process in processes:
        said = process.communicate(timeout=300)[0]
        assert process.returncode == 0, said
    runs = workspace.runs()
    assert len({run.info.experiment_id for run in runs}) == 1
    assert sorted(Counter(run.info.run_name for run in runs).values()) == [1] * 9


def test_results_outlive_an_mlflow_server_that_is_down(workspace, monkeypatch):
    with socket.socket() as closed, monkeypatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        said = workspace.run(*SMALL, *FOUR, ok=False)
    assert "Could not write to MLflow" in said
    assert "Test error in %" in said
    assert "0 of 4 cells to train" in workspace.run(*SMALL, *FOUR)
    assert len(workspace.runs()) == 9


def test_results_from_a_gpu_are_labelled_and_not_retrained(workspace, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    boosters = {"plain-ensemble": {"epochs": 1}}
    workspace.profile(datasets=["iris"], seeds=1, rounds=1, boosters=boosters)
    workspace.run("boostbench", "stage", "plan", "fetch", "run")
    (path,) = workspace.path.glob("results/test/cells/*-*.json")
    result, predictions = read(path), path.with_suffix(".npz").read_bytes()
    shutil.rmtree(path.parent)
    there = result.environment.model_copy(update={"device": "cuda", "libraries": {"torch": "2.11"}})
    store = Store(path.parent)
    store.save(result.model_copy(update={"environment": there}), predictions)
    said = workspace.stages()
    assert "0 of 1 cells to train" in said
    assert "plain-ensemble (cuda)" in said
    with_edited_kernels = result.planned.model_copy(update={"gpu_code": "other"})
    assert not store.has(with_edited_kernels, result.key, "cuda")


def test_list_names_boosters_data_sets_and_profiles(finished):
    words = set(finished.run("boostbench", "list").split())
    assert {"martiboost", "plain-ensemble", "mnist", "60,000", "test"} <= words


def test_speed_reports_both_sides(workspace):
    said = workspace.run("boostbench", "speed", "digits", "--rounds", "20", "--seeds", "1")
    row = next(line for line in said.splitlines() if line.startswith("digits")).split()
    ours, peer, ratio, *errors = (float(word.rstrip("×")) for word in row[2:7])
    assert ratio == pytest.approx(peer / ours, rel=0.1)
    assert max(errors) < 15
