"""Sharing out a machine between cells."""

from dataclasses import replace
from pathlib import Path

import pytest

from boostbench.data.catalogue import entry
from boostbench.data.loading import load
from boostbench.executors.machine import group, lay_out
from boostbench.executors.worker import Job, run_job, run_jobs
from boostbench.planning.config import Profile
from boostbench.planning.plan import make_plan


def cells(**settings):
    given = {"datasets": ["wine"], "boosters": ["samme"], "seeds": 1, "rounds": 10} | settings
    return make_plan("test", Profile.model_validate(given)).cells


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
