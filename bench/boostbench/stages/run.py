"""Stage 3: training."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from boostbench.console import console
from boostbench.data.facts import Facts
from boostbench.errors import UserError
from boostbench.executors.devices import choose_devices
from boostbench.executors.environment import git_commit
from boostbench.executors.estimate import announce, fit_in_memory, work
from boostbench.executors.machine import Local
from boostbench.executors.worker import Job
from boostbench.files import write_atomically
from boostbench.planning.plan import Plan
from boostbench.results.record import FAILURES, wanted, write_record
from boostbench.results.store import Store, model_path
from boostbench.stages.publish import publish
from boostbench.stages.training import train

_FAILURES_NAMED = 10  # in the error; the report has them all


def run(
    plan: Plan, facts: dict[str, Facts], folder: Path, workers: int | None, scheduler: str | None
) -> None:
    """Train the cells that have no result yet. If some fail, publish the rest and then raise."""
    executor, store = _executor(workers, scheduler), Store(folder / "cells")
    n_cells, jobs = len(wanted(plan, facts)), _jobs(plan, facts, executor, store)
    console.print(f"{len(jobs):,} of {n_cells:,} cells to train.")
    if any(job.device == "cuda" for job in jobs) and not executor.gpus():
        raise UserError("The device is 'cuda', but torch finds no GPU. Use 'auto' or 'cpu'.")
    (folder / FAILURES).unlink(missing_ok=True)

    if jobs and not scheduler:
        announce(jobs, facts, executor.gpus)
        executor.most_workers = workers or fit_in_memory(jobs, facts)
    failures = train(plan, facts, jobs, executor, store, folder) if jobs else {}

    problems = []
    if failures:
        write_atomically(folder / FAILURES, json.dumps(failures))
        failed = [job for job in jobs if job.key in failures][:_FAILURES_NAMED]
        problems.append(f"{len(failures)} of {n_cells} cells failed. A rerun tries only those.")
        problems += [f"{job.cell.title}: FAILED. {failures[job.key]}" for job in failed]
    problems += [f"{name}: {reason}" for name, reason in plan.broken.items()]
    if problems:
        if len(failures) < n_cells:
            publish(plan, facts, folder)
        raise UserError("\n".join(problems))
    write_record(plan, facts, folder)


def _jobs(plan: Plan, facts: dict[str, Facts], executor: Any, store: Store) -> list[Job]:
    """What the store lacks. The largest come first, so that no core waits long for the last."""
    cells, folder, commit = wanted(plan, facts), store.folder.parent, git_commit()
    checkpoints, jobs = (folder / "checkpoints").absolute(), {}
    for cell, device in zip(cells, choose_devices(cells, facts, executor), strict=True):
        source, about = plan.sources[cell.dataset], facts[cell.dataset]
        job = Job(cell, source, about.hash, device, checkpoints, commit, plan.keep_models)
        unkept = plan.keep_models and not model_path(folder, cell, job.key, about).exists()
        if unkept or not store.has(cell, job.key, device):
            jobs[job.key] = job
    return sorted(jobs.values(), key=lambda j: (-work(j, facts), j.cell.dataset, j.cell.name))


def _executor(workers: int | None, scheduler: str | None) -> Any:
    if not scheduler:
        return Local(workers)
    if not find_spec("distributed"):
        raise UserError('A scheduler needs Dask: pip install ".[dask]", in a clone of boostbench.')
    from boostbench.executors.cluster import Cluster

    return Cluster(scheduler)
