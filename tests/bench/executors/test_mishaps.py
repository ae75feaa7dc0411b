"""No finished cell is lost, whatever happens to the run."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress

import pandas as pd
import psutil
import pytest

KILLS = int(os.environ.get("KILLS", 3))
PIPELINE = "boostbench", "stage", "plan", "fetch", "run", "publish"


def errors(workspace):
    return pd.read_csv(workspace.path / "results/test/errors.csv").drop(columns="fit_seconds")


def test_kills_at_random_moments_and_a_disk_that_takes_no_more(workspace, wait_for):
    boosters = ["samme", "sm-boost"]
    workspace.profile(datasets=["digits"], boosters=boosters, noise=0.2, seeds=3 * KILLS, rounds=60)
    # Results fit in 30 KiB, but the store of MLflow does not.
    limited = "bash", "-c", f"ulimit -f $0; exec {' '.join(PIPELINE)}"
    workspace.run(*PIPELINE[:4])
    said = workspace.run("bash", "-c", "ulimit -f 2; exec boostbench stage run", ok=False)
    assert "Could not save a result" in said
    assert not list(workspace.path.glob("results/test/cells/*"))

    moments, stored = random.Random(0), {}
    for kill in range(KILLS):
        process = workspace.start(*limited, "unlimited" if kill else "30", start_new_session=True)
        if kill % 3 < 2:
            count = len(workspace.stored())
            wait_for(lambda p=process, n=count: len(workspace.stored()) > n or p.poll() is not None)
        time.sleep(moments.uniform(0, 1 if kill % 3 < 2 else 8))
        with suppress(ProcessLookupError):
            (os.killpg if kill % 2 else os.kill)(process.pid, signal.SIGKILL)
        process.communicate()
        assert stored.items() <= workspace.stored().items()
        stored = workspace.stored()
    workspace.stages()
    assert stored.items() <= workspace.stored().items()
    runs = workspace.runs()
    assert set(Counter(run.info.run_name for run in runs).values()) == {1}
    assert Counter(run.info.status for run in runs) == {"FINISHED": 6 * KILLS + 3}

    disturbed = errors(workspace)
    (workspace.path / "results").rename(workspace.path / "disturbed")
    workspace.stages()
    pd.testing.assert_frame_equal(errors(workspace), disturbed)


def test_a_home_that_cannot_be_written_to_gets_advice_that_works(workspace, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        (tmp_path / "file").touch()
        patch.setenv("HOME", str(tmp_path / "file/home"))  # which even root cannot make
        for name in "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "BOOSTBENCH_CACHE":
            patch.delenv(name, raising=False)
        (workspace.path / "rows.csv").write_text("x,y\n" + "1,a\n2,b\n" * 20)
        command = "boostbench", "run", "rows.csv", "--target=y", "--booster=sklearn.svm.SVC"
        said = workspace.run(*command, ok=False)
        assert "Set BOOSTBENCH_CACHE" in said
        assert "Errno" not in said
        patch.setenv("BOOSTBENCH_CACHE", str(tmp_path / "cache"))
        workspace.run(*command)


def test_ctrl_c_while_workers_are_importing_prints_no_traceback(workspace, wait_for):
    def importing():
        with suppress(psutil.NoSuchProcess):
            return any(
                "spawn_main" in " ".join(child.cmdline())
                and any("numpy" in region.path for region in child.memory_maps())
                for child in psutil.Process(process.pid).children()
            )

    process = workspace.start("boostbench", "run", "iris", start_new_session=True)
    wait_for(importing)
    os.killpg(process.pid, signal.SIGINT)
    said = process.communicate(timeout=60)[0]
    assert (process.returncode, "Traceback" in said) == (130, False), said


NOTES_TORCH = """
import sys
from boostzoo.peers.light_gbm import LightGBM

class NotesTorch(LightGBM):
    def fit_rounds(self, *given, **options):
        with open("seen", "a") as seen:
            print("torch" in sys.modules, file=seen)
        return super().fit_rounds(*given, **options)
"""


def test_a_peer_never_shares_a_process_with_torch(workspace):
    pytest.importorskip("lightgbm")
    workspace.plugin("peer", NOTES_TORCH)
    boosters = {"plain-ensemble": {"n_estimators": 1, "epochs": 1}, "peer": {"n_estimators": 2}}
    workspace.profile(datasets=["iris"], seeds=1, boosters=boosters)
    params = workspace.path / "params.yaml"
    params.write_text(params.read_text() + "jobs: 1\n")
    said = workspace.run(*PIPELINE[:5])
    assert "[1/2] plain-ensemble" in said
    assert set((workspace.path / "seen").read_text().split()) == {"False"}
