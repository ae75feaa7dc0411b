"""Training jobs on an executor: results go to the store, and progress to the terminal."""

from pathlib import Path
from queue import SimpleQueue
from typing import Any

from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from boostbench.console import console
from boostbench.data.facts import Facts
from boostbench.errors import UserError
from boostbench.executors.worker import Done, Failed, Job, discard
from boostbench.files import write_atomically
from boostbench.planning.plan import Plan
from boostbench.report import wording
from boostbench.results.store import Store, model_path
from boostbench.tracking.live import Live


def train(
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
            title = job.cell.title_under(wording.labels(job.cell.noise.name))
            console.print(f"[{count}/{len(jobs)}] {title}: {said}")
            progress.advance(bar)
    if not failures:
        discard(shared)
    return failures
