"""MLflow: a run per result and a summary run per report. Nothing else imports MLflow."""

import logging
import re
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock

from boostbench import mlflow_view
from boostbench.files import cache_folder, digest
from boostbench.palette import looks
from boostbench.plan import Cell, Plan
from boostbench.problems import UserError
from boostbench.run.store import Result
from boostbench.study import Study

mlflow_view.set_environment()

from mlflow import MlflowClient  # noqa: E402  (it reads the environment as it loads)
from mlflow.entities import Metric, Param  # noqa: E402
from mlflow.exceptions import MlflowException  # noqa: E402
from sqlalchemy.exc import SQLAlchemyError  # noqa: E402

_ID = "boostbench.id"
_CURVES = ("test_error_pct", "train_error_pct", "test_cost", "corrupted_weight_pct")
_LONGEST_TAG = 8000
_POINTS = 40  # of a curve, evenly spaced on a log scale; the store has the rest


class Tracker:
    """Writes one experiment. Every method can be repeated without adding a run twice."""

    def __init__(self, plan: Plan) -> None:
        logging.getLogger("mlflow").setLevel(logging.WARNING)
        experiment, self._looks = plan.profile, looks(dict.fromkeys(c.name for c in plan.cells))
        self.uri = mlflow_view.tracking_uri()
        self._lock = FileLock(cache_folder() / "locks" / digest(self.uri))
        with self._writing(), _interrupts_deferred():
            self.client = MlflowClient(self.uri)
            found = self.client.get_experiment_by_name(experiment)
            if found and found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            self.experiment = (
                found.experiment_id
                if found
                else self.client.create_experiment(experiment, tags=mlflow_view.experiment_tags())
            )

    def log(self, cell: Cell, result: Result) -> None:
        with self._writing():
            if not self._finished(_run_id(cell, result)):
                self._log_cell(cell, result)

    def publish(self, study: Study, folder: Path, files: list[Path]) -> None:
        """Add whatever is missing. The summary goes last, so it vouches for the rest."""
        with self._writing():
            if self._finished(study.id):
                return
            logged = self._finished(None)
            for cell, result in study.done:
                if _run_id(cell, result) not in logged:
                    self._log_cell(cell, result)
            self._log_summary(study, folder, files)

    def _finished(self, run_id: str | None) -> set[str]:
        """The ids of finished runs. Any that a kill left half written are removed."""
        wanted = f"tags.`{_ID}` = '{run_id}'" if run_id else f"tags.`{_ID}` != ''"
        page = self.client.search_runs([self.experiment], wanted)
        runs = list(page)
        while page.token:
            page = self.client.search_runs([self.experiment], wanted, page_token=page.token)
            runs += page
        for run in runs:
            if run.info.status != "FINISHED":
                self.client.set_terminated(run.info.run_id, "KILLED")
                self.client.delete_run(run.info.run_id)
        return {run.data.tags[_ID] for run in runs if run.info.status == "FINISHED"}

    def _log_cell(self, cell: Cell, result: Result) -> None:
        where, now = result.environment, int(1000 * result.finished)
        params = result.params | {
            "dataset": cell.dataset,
            "booster": cell.name,
            "noise": round(result.noise_rate, 4),
            "noise_kind": cell.noise.kind,
            "seed": cell.seed,
            "fold": cell.fold and cell.fold[0],
            "device": where.device,
        }
        tags = {f"version.{name}": version for name, version in where.libraries.items()} | {
            "kind": "cell",
            "data_hash": result.data_hash,
            "hardware": where.hardware,
            "version.python": where.python,
            "mlflow.source.name": "boostbench",
            "mlflow.source.git.commit": where.git_commit,
            "mlflow.runColor": self._looks[cell.name]["color"],
            "stop_reason": result.stop_reason,
        }
        rounds = np.array(result.curve["round"])
        targets = np.r_[np.geomspace(1, rounds[-1], _POINTS), 10, 100, 1000].round()
        points = np.unique(np.searchsorted(rounds, targets).clip(max=len(rounds) - 1))
        metrics = [Metric("fit_seconds", round(result.fit_seconds, 3), now, 0)] + [
            Metric(name, round(result.curve[name][at], 4), now, int(rounds[at]))
            for name in _CURVES
            if name in result.curve
            for at in points
        ]
        listed = [
            Param(re.sub(r"[^\w.-]", "_", name), str(value)[:500])
            for name, value in params.items()
            if value is not None
        ]
        took = result.fit_seconds + result.selection_seconds
        with self._run(_run_id(cell, result), cell.title, tags, result.finished, took) as run:
            self.client.log_batch(run, metrics, listed)

    def _log_summary(self, study: Study, folder: Path, files: list[Path]) -> None:
        # The description shows on the run's page; it takes the findings and the error tables.
        opening = "\n## ".join((folder / "report.md").read_text("utf-8").split("\n## ")[:2])
        tags = {
            "kind": "summary",
            "mlflow.note.content": opening[:_LONGEST_TAG].rpartition("\n")[0],
        }
        with self._run(study.id, f"summary of {study.plan.profile}", tags, time.time(), 0) as run:
            for path in files:
                self.client.log_artifact(
                    run, str(folder / path), str(path.parent).strip(".") or None
                )

    @contextmanager
    def _run(
        self, run_id: str, name: str, tags: Mapping[str, str | None], ended: float, took: float
    ) -> Iterator[str]:
        given = {key: value for key, value in tags.items() if value} | {_ID: run_id}
        with _interrupts_deferred():
            run = self.client.create_run(self.experiment, int(1000 * (ended - took)), given, name)
            yield run.info.run_id
            self.client.set_terminated(run.info.run_id, end_time=int(1000 * ended))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """One writer at a time: two that both find a run missing would both add it."""
        try:
            with self._lock:
                yield
        except (MlflowException, SQLAlchemyError, OSError) as error:
            raise UserError(f"Could not write to MLflow. Results are safe. {error}") from None


def experiments() -> dict[str, str]:
    """The name and id of each of boostbench's experiments, the newest first."""
    try:
        found = MlflowClient(mlflow_view.tracking_uri()).search_experiments()
    except (MlflowException, SQLAlchemyError) as error:
        raise UserError(f"Could not read MLflow's store. {error}") from None
    return {e.name: e.experiment_id for e in found if mlflow_view.VIEW_TAG in e.tags}


def _run_id(cell: Cell, result: Result) -> str:
    return f"{result.id}-{cell.name}"


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Hold one Ctrl-C, so that no run stays RUNNING and no database half made."""
    caught = []
    before = signal.signal(
        signal.SIGINT, lambda *_: caught.append(signal.signal(signal.SIGINT, before))
    )
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
    if caught:
        raise KeyboardInterrupt
