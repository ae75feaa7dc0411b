"""Stage 3: training."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from boostbench.console import console
from boostbench.data.facts import Facts
from boostbench.plan import Cell, Plan
from boostbench.problems import UserError
from boostbench.run.environment import choose_device, git_commit
from boostbench.run.pool import running
from boostbench.run.store import Result, Store
from boostbench.run.worker import Job
from boostbench.stages.publish import publish


def run(plan: Plan, facts: dict[str, Facts], folder: Path, most_workers: int | None) -> None:
    """Train the cells that have no result yet. If some fail, publish the rest and then raise."""
    store, jobs, commit = Store(folder / "cells"), {}, git_commit()
    for cell in plan.cells:
        device = choose_device(cell.device)
        job = Job(cell, facts[cell.dataset].hash, device, folder / "checkpoints", commit)
        if not store.has(cell, job.key, device):
            jobs[job.key] = job
    console.print(f"{len(jobs):,} of {len(plan.cells):,} cells to train.")
    if not jobs:
        return
    if any(job.device == "cuda" for job in jobs.values()) and choose_device("auto") != "cuda":
        raise UserError("The device is 'cuda', but torch finds no GPU. Use 'auto' or 'cpu'.")

    def size(job: Job) -> int:
        shape = facts[job.cell.dataset].shape
        networks = 1000 if "torch" in job.cell.libraries else 1
        return shape.train * (shape.features + shape.classes) * job.cell.rounds * networks

    failures = []
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with (
        # The largest first, so that no core waits long for the last one.
        running(sorted(jobs.values(), key=size, reverse=True), most_workers, store) as outcomes,
        Progress(*columns, console=console, transient=True) as progress,
    ):
        bar = progress.add_task("Training", total=len(jobs))
        track = _live_tracking(plan)
        for count, (job, outcome) in enumerate(outcomes, start=1):
            if isinstance(outcome, Result):
                error = outcome.curve["test_error_pct"][-1]
                said = f"{error:.2f}% in {outcome.fit_seconds + outcome.selection_seconds:.1f} s"
                track(job.cell, outcome)
            else:
                said = f"FAILED, {type(outcome).__name__}: {outcome}"
                failures.append(f"{job.cell.title}: {said}")
            console.print(f"[{count}/{len(jobs)}] {job.cell.title}: {said}")
            progress.advance(bar)
    if failures:
        if len(failures) < len(plan.cells):
            publish(plan, facts, folder)
        summary = f"{len(failures)} of {len(plan.cells)} cells failed. A rerun tries only those."
        raise UserError("\n".join([summary, *failures[:10]]))


def _live_tracking(plan: Plan) -> Callable[[Cell, Result], None]:
    """Log each result as it comes, where there is MLflow. Its failure never stops training."""
    tracker, working = None, bool(find_spec("mlflow"))

    def track(cell: Cell, result: Result) -> None:
        nonlocal tracker, working
        if not working:
            return
        from boostbench.tracking import Tracker

        try:
            tracker = tracker or Tracker(plan)
            tracker.log(cell, result)
        except UserError as error:
            working = False
            console.print(f"{error}\nTraining goes on; the next publish will catch up.")

    return track
