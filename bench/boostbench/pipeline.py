"""The four steps, plan -> fetch -> run -> publish, for `dvc repro` and `boostbench run` alike."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from boostbench.config import Params
from boostbench.console import console
from boostbench.data.loading import Facts, describe
from boostbench.files import write_atomically
from boostbench.plan import Cell, Plan, make_plan
from boostbench.problems import UserError
from boostbench.run.environment import choose_device, git_commit
from boostbench.run.fit import costs_of
from boostbench.run.pool import running
from boostbench.run.store import Result, Store
from boostbench.run.worker import Job
from boostbench.schema import read_yaml
from boostbench.study import Study

_FACTS = TypeAdapter(dict[str, Facts])


def run_stage(stage: str) -> None:
    """One DVC stage. Stages talk through files in `results/<profile>/`."""
    params = read_yaml(Params, Path("params.yaml"))
    folder = Path("results", params.profile)
    plan_file, data_file = folder / "plan.json", folder / "data.json"
    if stage == "plan":
        source = f"params.yaml: profiles.{params.profile}."
        plan = make_plan(params.profile, params.profiles[params.profile], source)
        write_atomically(plan_file, plan.model_dump_json())
        console.print(f"Profile {plan.profile}: {len(plan.cells):,} cells.")
        return
    plan = Plan.model_validate_json(plan_file.read_bytes())
    if stage == "fetch":
        write_atomically(data_file, _FACTS.dump_json(fetch(plan), indent=1))
        return
    facts = _FACTS.validate_json(data_file.read_bytes())
    if stage == "run":
        run(plan, facts, folder, params.jobs)
    else:
        publish(plan, facts, folder)


def fetch(plan: Plan) -> dict[str, Facts]:
    """Get every data set, and check the settings that depend on its classes."""
    facts = {name: describe(name) for name in dict.fromkeys(cell.dataset for cell in plan.cells)}
    for cell in plan.cells:
        classes, matrix = facts[cell.dataset].classes, cell.noise.matrix
        if matrix and len(matrix) != len(classes):
            raise UserError(
                f"noise: the matrix has {len(matrix)} rows, but {cell.dataset} has "
                f"{len(classes)} classes: {', '.join(classes)}."
            )
        if cell.fold and cell.fold[1] > facts[cell.dataset].shape.train:
            raise UserError(f"folds: {cell.dataset} has fewer than {cell.fold[1]} rows.")
        try:
            costs_of(cell, np.array(classes))
        except (ValueError, TypeError) as error:
            raise UserError(f"costs.{cell.dataset}: {error}") from None
    return facts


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

    def size(job: Job) -> int:
        shape = facts[job.cell.dataset].shape
        networks = 1000 if "torch" in job.cell.libraries else 1
        return shape.train * (shape.features + shape.classes) * job.cell.rounds * networks

    failures = []
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with (
        # The largest first, so that no core waits long for the last one.
        running(sorted(jobs.values(), key=size, reverse=True), most_workers) as outcomes,
        Progress(*columns, console=console, transient=True) as progress,
    ):
        bar = progress.add_task("Training", total=len(jobs))
        track = _live_tracking(plan.profile)
        for count, (job, outcome) in enumerate(outcomes, start=1):
            if isinstance(outcome, Result):
                store.save(outcome)
                job.checkpoint.unlink(missing_ok=True)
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


def publish(plan: Plan, facts: dict[str, Facts], folder: Path) -> None:
    """Bring the report and MLflow up to date with the store, and print the error table."""
    from boostbench import report

    study = Study.load(plan, facts, Store(folder / "cells"))
    files = report.write(study, folder)
    try:
        if find_spec("mlflow"):
            from boostbench.tracking import Tracker

            Tracker(plan.profile).publish(study, folder, files)
    finally:
        report.show(study, folder)


def _live_tracking(profile: str) -> Callable[[Cell, Result], None]:
    """Log each result as it comes, where there is MLflow. Its failure never stops training."""
    tracker, working = None, bool(find_spec("mlflow"))

    def track(cell: Cell, result: Result) -> None:
        nonlocal tracker, working
        if not working:
            return
        from boostbench.tracking import Tracker

        try:
            tracker = tracker or Tracker(profile)
            tracker.log(cell, result)
        except UserError as error:
            working = False
            console.print(f"{error}\nTraining goes on; the next publish will catch up.")

    return track
