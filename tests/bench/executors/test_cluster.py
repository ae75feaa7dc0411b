"""A real Dask scheduler with two workers, and a real MLflow server, all on loopback."""

import os
import socket
import subprocess
from contextlib import suppress

import pandas as pd
import psutil
import pytest
from PIL import Image

pytest.importorskip("distributed")

SLOW = """
import time
from boostzoo import SAMME
from timing.pauses import SECONDS

class Slow(SAMME):
    def start(self, task):
        time.sleep(SECONDS)
        return super().start(task)
"""


def add_slow_plugin(workspace):
    """It imports a module from outside `plugins/`."""
    workspace.plugin("slow", SLOW)
    (workspace.path / "timing").mkdir()
    (workspace.path / "timing/__init__.py").touch()
    (workspace.path / "timing/pauses.py").write_text("SECONDS = 0.3")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill(process):
    with suppress(psutil.NoSuchProcess):
        for each in [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]:
            each.kill()
    process.wait()


@pytest.fixture
def start(tmp_path):
    """Start a command in a folder, and with a cache, of its own."""
    started = []

    def start(name, command):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        environment = os.environ | {"BOOSTBENCH_CACHE": str(folder / "cache")}
        environment["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
        with (folder / "log").open("a") as log:
            started.append(
                subprocess.Popen(
                    command.split(), cwd=folder, env=environment, stdout=log, stderr=log
                )
            )
        return started[-1]

    yield start
    for process in started:
        kill(process)


def errors(workspace):
    return pd.read_csv(workspace.path / "results/test/errors.csv").drop(columns="fit_seconds")


def test_dask_gives_the_local_errors_though_a_worker_is_killed(workspace, start, wait_for):
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    local = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    start("scheduler", f"dask scheduler --port {port} {local}")
    command = f"dask worker {address} --nthreads 1 --local-directory . {local}"
    workers = [start(name, command) for name in "ab"]
    add_slow_plugin(workspace)
    for n in range(12):
        (workspace.path / f"pictures/{n % 2}").mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), 15 * n + 40 * (n % 2)).save(
            workspace.path / f"pictures/{n % 2}/{n}.png"
        )
    profile = {
        "datasets": ["wine", "pictures"],
        "boosters": ["slow", "sm-boost"],
        "noise": 0.2,
        "rounds": 9,
    }
    workspace.profile(**profile)
    workspace.stages()
    expected = errors(workspace)

    (workspace.path / "results").rename(workspace.path / "local")
    workspace.profile(scheduler=address, **profile)
    wait_for(lambda: listening(port))
    process = workspace.start("boostbench", "stage", "plan", "fetch", "run", "publish")
    wait_for(lambda: len(workspace.stored()) >= 3 or process.poll() is not None)
    (workspace.path / "pictures").rename(workspace.path / "hidden")  # workers have their own copy
    kill(workers[0])
    said = process.communicate(timeout=300)[0]
    assert process.returncode == 0, said
    pd.testing.assert_frame_equal(errors(workspace), expected)
    assert sum(run.data.tags["kind"] == "cell" for run in workspace.runs()) == 12


def test_an_mlflow_server_that_stops_midway_is_caught_up(workspace, start, wait_for, monkeypatch):
    from mlflow import MlflowClient

    command = f"mlflow server --host 127.0.0.1 --port {(port := free_port())} --workers 1"
    server = start("mlflow", command)
    add_slow_plugin(workspace)
    workspace.profile(datasets=["wine"], boosters=["slow"], seeds=12, rounds=3)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"http://127.0.0.1:{port}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    wait_for(lambda: listening(port))
    process = workspace.start("boostbench", "stage", "plan", "fetch", "run", "publish")
    next(line for line in process.stdout if line.startswith("[2/12]"))
    kill(server)
    assert "Results are safe" in process.communicate(timeout=300)[0]
    assert len(stored := workspace.stored()) == 12

    with monkeypatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI")
        start("mlflow", command)
    wait_for(lambda: listening(port))
    workspace.stages()
    runs = (client := MlflowClient(uri)).search_runs(
        [client.get_experiment_by_name("test").experiment_id]
    )
    assert len({run.info.run_name for run in runs}) == len(runs) == 13
    assert {run.info.status for run in runs} == {"FINISHED"}
    (summary,) = (run for run in runs if run.data.tags["kind"] == "summary")
    assert "report.html" in {file.path for file in client.list_artifacts(summary.info.run_id)}
    assert workspace.stored() == stored
    assert not (workspace.path / "mlflow.db").exists()
