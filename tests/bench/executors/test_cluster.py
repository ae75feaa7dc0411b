"""A real Dask scheduler with two workers, on loopback."""

import pandas as pd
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


def errors(workspace):
    return pd.read_csv(workspace.path / "results/test/errors.csv").drop(columns="fit_seconds")


def test_dask_gives_the_local_errors_though_a_worker_is_killed(workspace, services, wait_for):
    address = f"tcp://127.0.0.1:{(port := services.free_port())}"
    local = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    services.start("scheduler", f"dask scheduler --port {port} {local}")
    command = f"dask worker {address} --nthreads 1 --local-directory . {local}"
    workers = [services.start(name, command) for name in "ab"]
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
    wait_for(lambda: services.listening(port))
    process = workspace.start("boostbench", "stage", "plan", "fetch", "run", "publish")
    wait_for(lambda: len(workspace.stored()) >= 3 or process.poll() is not None)
    (workspace.path / "pictures").rename(workspace.path / "hidden")  # workers have their own copy
    services.kill(workers[0])
    said = process.communicate(timeout=300)[0]
    assert process.returncode == 0, said
    pd.testing.assert_frame_equal(errors(workspace), expected)
    assert sum(run.data.tags["kind"] == "cell" for run in workspace.runs()) == 12
