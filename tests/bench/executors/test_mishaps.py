"""No finished cell is lost, whatever happens to the run."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress

import pandas as pd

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
    assert Counter(run.info.status for run in runs) == {"FINISHED": 6 * KILLS + 1}

    disturbed = errors(workspace)
    (workspace.path / "results").rename(workspace.path / "disturbed")
    workspace.stages()
    pd.testing.assert_frame_equal(errors(workspace), disturbed)
