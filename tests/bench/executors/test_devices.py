"""Each cell's device, on a machine whose card cannot be used."""

import os
import sys
from pathlib import Path

import pandas as pd
import pytest

from boostbench.executors import devices
from boostbench.executors.machine import Local
from boostbench.planning.config import Profile
from boostbench.planning.plan import make_plan
from boostbench.stages.fetch import fetch
from boostzoo.runtime.hardware import count_gpus

UNUSABLE_CARD = Path(__file__).parents[2] / "unusable_card"


@pytest.mark.skipif(bool(count_gpus()) or sys.platform != "linux", reason="the mock needs no card")
def test_the_pipeline_ends_on_the_cpu_and_says_why_once(workspace, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(UNUSABLE_CARD), prepend=os.pathsep)
    workspace.plugin("nets", "from boostzoo.nets.small import mlp")  # of unknown size to the suite
    workspace.plugin(
        "eager",
        "from boostzoo import SAMME\n"
        "class Eager(SAMME):\n"
        "    takes_tensors = True\n"
        "    def prefers_gpu(self, problem): return True\n",
    )
    network = {"n_estimators": 1, "epochs": 1, "estimator": "plugins.nets:mlp"}
    boosters = {"eager": {"n_estimators": 3}, "plain-ensemble": network}
    workspace.profile(datasets=["iris"], seeds=1, boosters=boosters)
    said = workspace.stages()
    assert said.count("Using the CPU, not the GPU. Found no NVIDIA driver") == 1
    assert "Test error in %" in said
    assert set(pd.read_csv(workspace.path / "results/test/errors.csv")["booster"]) == set(boosters)
    assert sum(run.data.tags["kind"] == "cell" for run in workspace.runs()) == 2


class OneCard(Local):
    def __init__(self, fault=None):
        self.fault, self.asked = fault, []

    def gpus(self):
        return 1

    def find_gpu_faults(self, needs):
        self.asked.append(needs)
        return dict.fromkeys(needs, self.fault) if self.fault else {}


def test_only_cells_that_gain_from_a_card_try_it_and_all_at_once():
    boosters = {
        "samme": {},
        "plain-ensemble": {},
        "class-weighted": {"epochs": 10_000},
        "sample-weighted": {"epochs": 10_000},
    }
    profile = Profile.model_validate({"datasets": ["iris"], "seeds": 1, "boosters": boosters})
    plan = make_plan("test", profile)
    facts, working = fetch(plan), OneCard()
    assert devices.choose_devices(plan.cells, facts, working) == ["cpu", "cpu", "cuda", "cuda"]
    assert devices.choose_devices(plan.cells[:2], facts, working) == ["cpu", "cpu"]
    assert [len(needs) for needs in working.asked] == [1]
    assert devices.choose_devices(plan.cells, facts, OneCard("It is old.")) == ["cpu"] * 4


def test_a_trial_that_crashes_costs_only_its_child(monkeypatch):
    from boostbench.executors.child import in_child

    monkeypatch.setattr(devices, "in_child", lambda *_, seconds: in_child(os._exit, 7, seconds=60))
    assert devices.find_gpu_faults(["any"]) == {"any": "A trial of it crashed, with code 7."}
