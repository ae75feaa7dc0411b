"""Where a real Dask scheduler sends GPU cells. Its workers are threads here, with no cards."""

from pathlib import Path
from queue import SimpleQueue
from threading import Event

import pytest

from boostbench.executors.worker import Failed, Job
from boostbench.planning.config import Limits, Profile
from boostbench.planning.plan import make_plan

distributed = pytest.importorskip("distributed")
cluster = pytest.importorskip("boostbench.executors.cluster")
begun, released = Event(), Event()


def count_gpus(dask_worker):
    return int(dask_worker.name.startswith("gpu"))


def say_where(run, jobs, *_):
    """Stands in for training. The first GPU worker never finishes."""
    if (name := distributed.get_worker().name) == "gpu":
        begun.set()
        released.wait(60)
    return [Failed(name)] * len(jobs)


def test_cells_follow_the_only_gpu_worker_to_its_new_address(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cluster, "count_gpus", count_gpus)
    monkeypatch.setattr(cluster, "_run_there", say_where)
    monkeypatch.setattr(cluster, "LOOK_SECONDS", 0.1)
    plan = make_plan("test", Profile.model_validate({"datasets": ["iris"], "boosters": ["samme"]}))
    jobs = [Job(cell, plan.sources["iris"], "hash", "cuda", Path()) for cell in plan.cells]
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    worker = {"cls": distributed.Worker, "options": local | {"nthreads": 1}}
    scheduler = {"cls": distributed.Scheduler, "options": local | {"dashboard": False}}
    outcomes = SimpleQueue()

    with distributed.SpecCluster({"cpu": worker, "gpu": worker}, scheduler) as dask:
        executor = cluster.Cluster(dask.scheduler_address)
        with executor.running(jobs, Limits(), print, lambda *outcome: outcomes.put(outcome)):
            assert begun.wait(30)
            dask.sync(dask.workers["gpu"].close, executor_wait=False)
            dask.worker_spec["gpu again"] = worker
            dask.scale(len(dask.worker_spec))
            came = [outcomes.get(timeout=30) for _ in jobs]
        released.set()
    assert sorted((job.cell.seed, *outcome) for job, outcome in came) == [
        (seed, "gpu again") for seed in range(3)
    ]
    assert outcomes.empty()
