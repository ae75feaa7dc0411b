"""Stage 3: training."""

import json
from importlib.util import find_spec
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from boostbench.console import console
from boostbench.data.facts import Facts
from boostbench.errors import UserError
from boostbench.executors.devices import choose_devices
from boostbench.executors.environment import git_commit
from boostbench.executors.estimate import announce, fit_in_memory, work
from boostbench.executors.machine import Local
from boostbench.executors.worker import Done, Failed, Job, discard
from boostbench.files import write_atomically
from boostbench.planning.plan import Plan
from boostbench.results.record import FAILURES, wanted, write_record
from boostbench.results.store import Store, model_path
from boostbench.stages.publish import publish
from boostbench.tracking.live import Live


def run(
    plan: Plan, facts: dict[str, Facts], folder: Path, workers: int | None, scheduler: str | None
) -> None:
    """Train the cells that have no result yet. If some fail, publish the rest and then raise."""
    executor, store, cells = (
        _executor(workers, scheduler),
        Store(folder / "cells"),
        wanted(plan, facts),
    )
    jobs, commit = {}, git_commit()
    for cell, device in zip(cells, choose_devices(cells, facts, executor), strict=True):
        data = plan.sources[cell.dataset], facts[cell.dataset].hash
        job = Job(
            cell, *data, device, (folder / "checkpoints").absolute(), commit, plan.keep_models
        )
        unkept = (
            plan.keep_models and not model_path(folder, cell, job.key, facts[cell.dataset]).exists()
        )
        if unkept or not store.has(cell, job.key, device):
            jobs[job.key] = job
    console.print(f"{len(jobs):,} of {len(cells):,} cells to train.")
    if any(job.device == "cuda" for job in jobs.values()) and not executor.gpus():
        raise UserError("The device is 'cuda', but torch finds no GPU. Use 'auto' or 'cpu'.")
    (folder / FAILURES).unlink(missing_ok=True)

    failures = {}
    if jobs:
        # The largest first, so that no core waits long for the last one.
        ordered = sorted(
            jobs.values(), key=lambda j: (-work(j, facts), j.cell.dataset, j.cell.name)
        )
        if not scheduler:
            announce(ordered, facts, executor.gpus)
            executor.most_workers = workers or fit_in_memory(ordered, facts)
        failures = _train(plan, facts, ordered, executor, store, folder)
    problems = [f"{jobs[key].cell.title}: FAILED. {reason}" for key, reason in failures.items()]
    if failures:
        problems.insert(
            0, f"{len(failures)} of {len(cells)} cells failed. A rerun tries only those."
        )
        write_atomically(folder / FAILURES, json.dumps(failures))
    if problems := problems[:11] + [f"{name}: {reason}" for name, reason in plan.broken.items()]:
        if len(failures) < len(cells):
            publish(plan, facts, folder)
        raise UserError("\n".join(problems))
    write_record(plan, facts, folder)


def _executor(workers: int | None, scheduler: str | None) -> Any:
    if not scheduler:
        return Local(workers)
    if not find_spec("distributed"):
        raise UserError('A scheduler needs Dask: pip install ".[dask]", in a clone of boostbench.')
    from boostbench.executors.cluster import Cluster

    return Cluster(scheduler)


def _train(
    plan: Plan, facts: dict[str, Facts], jobs: list[Job], executor: Any, store: Store, folder: Path
) -> dict[str, str]:
    """Give the reason for each failure, by its cell's key."""
    events: SimpleQueue[tuple[Job, Any]] = SimpleQueue()
    shared: list[Path] = []

    def keep(job: Job, outcome: Done | Failed) -> None:
        # This runs in the executor's thread, so a result never waits in memory for a slow MLflow.
        try:
            if isinstance(outcome, Done):
                store.save(outcome.result, outcome.predictions)
                if outcome.model:
                    path = model_path(folder, job.cell, job.key, facts[job.cell.dataset])
                    write_atomically(path, outcome.model)
                discard(outcome.own)
                shared.extend(outcome.shared)
                outcome = outcome._replace(model=None, predictions=b"")
            events.put((job, outcome))
        except OSError as error:
            events.put((job, error))

    failures, count = {}, 0
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with (
        Live(plan, store.folder) as live,
        executor.running(jobs, plan.limits, lambda *event: events.put(event), keep),
        Progress(*columns, console=console, transient=True) as progress,
    ):
        bar = progress.add_task("Training", total=len(jobs))
        while count < len(jobs):
            job, event = events.get()
            if isinstance(event, OSError):  # such as a full disk; training on would be wasted
                raise UserError(f"Could not save a result: {event}. Finished cells are kept.")
            if isinstance(event, dict):
                live.show(job, event)
                continue
            if isinstance(event, Done):
                result = event.result
                seconds = result.fit_seconds + result.selection_seconds
                said = f"{result.curve['test_error_pct'][-1]:.2f}% in {seconds:.1f} s"
                live.finish(job, result)
            else:
                said, failures[job.key] = f"FAILED. {event.reason}", event.reason
            count += 1
            console.print(f"[{count}/{len(jobs)}] {job.cell.title}: {said}")
            progress.advance(bar)
    if not failures:
        discard(shared)
    return failures
