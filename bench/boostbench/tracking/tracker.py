"""MLflow: a run per result and a summary run per report. Nothing else imports MLflow."""

import logging
import os
import platform
import re
import signal
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from filelock import FileLock

from boostbench.cell.rounds import recorded
from boostbench.errors import UserError
from boostbench.files import cache_folder, digest, workspace, write_atomically
from boostbench.planning.cells import Cell
from boostbench.planning.plan import Plan
from boostbench.report.palette import looks
from boostbench.results.store import Result
from boostbench.results.study import Study
from boostbench.tracking import view

view.set_environment()

from mlflow import MlflowClient  # noqa: E402  (it reads the environment as it loads)
from mlflow.entities import Metric, Param  # noqa: E402
from mlflow.exceptions import MlflowException  # noqa: E402
from sqlalchemy.exc import SQLAlchemyError  # noqa: E402

_ID, _WRITER = "boostbench.id", "boostbench.writer"
_CURVES = (
    "test_error_pct",
    "train_error_pct",
    "test_cost",
    "corrupted_weight_pct",
    "top5_error_pct",
    "worst_tenth_error_pct",
)
_LONGEST_TAG = 8000
_POINTS = 40  # of a curve, evenly spaced on a log scale; the store has the rest


class Tracker:
    """Writes one experiment. Every method can be repeated without adding a run twice."""

    def __init__(self, plan: Plan) -> None:
        logging.getLogger("mlflow").setLevel(logging.WARNING)
        experiment, self._looks = plan.profile, looks(dict.fromkeys(c.name for c in plan.cells))
        self.uri = view.tracking_uri()
        self._lock = FileLock(cache_folder() / "locks" / digest(self.uri))
        self._open: dict[str, tuple[str, set[tuple[str, int]]]] = {}  # with the points they have
        with self._writing(), _interrupts_deferred():
            self.client = _client(self.uri)
            found = self.client.get_experiment_by_name(experiment)
            if found and found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            place = (
                None if "MLFLOW_TRACKING_URI" in os.environ else workspace() / "mlruns" / experiment
            )
            self.experiment = (
                found.experiment_id
                if found
                else self.client.create_experiment(
                    experiment, place.as_uri() if place else None, view.experiment_tags()
                )
            )

    def show(self, cell: Cell, result_id: str, curves: Mapping[str, Mapping[Any, float]]) -> None:
        """Add to the run of a cell that is still training."""
        run_id, wanted = f"{result_id}-{cell.name}", _thinned(cell.rounds)
        with self._writing(), _interrupts_deferred():
            if run_id not in self._open:
                self._open[run_id] = (
                    self._start(run_id, cell.title, self._tags(cell), time.time()),
                    set(),
                )
                self.client.log_batch(self._open[run_id][0], params=_listed(_about(cell)))
            run, logged = self._open[run_id]
            points = {
                (name, int(step)): value
                for name, curve in curves.items()
                for step, value in curve.items()
                if (name == "epoch_loss" or int(step) in wanted) and (name, int(step)) not in logged
            }
            self.client.log_batch(run, _metrics(points, time.time()))
            logged.update(points)

    def log(self, cell: Cell, result: Result) -> None:
        with self._writing():
            self._log_missing([(cell, result)], self._finished(_run_id(cell, result)))

    def abandon(self) -> None:
        """Remove the runs of cells that did not finish."""
        with self._writing(), _interrupts_deferred():
            while self._open:
                self._remove(self._open.popitem()[1][0])

    def publish(self, study: Study, folder: Path, files: list[Path]) -> None:
        """Add whatever is missing. The summary goes last, so it vouches for the rest."""
        with self._writing():
            if not self._finished(study.id):
                self._log_missing(study.done, self._finished(None))
                self._log_summary(study, folder, files)

    def _log_missing(self, done: list[tuple[Cell, Result]], logged: set[str]) -> None:
        for cell, result in done:
            if _run_id(cell, result) not in logged:
                with _interrupts_deferred():
                    self._log_cell(cell, result)

    def _finished(self, run_id: str | None) -> set[str]:
        """The ids of finished runs. Any that a kill or an outage left half written are removed."""
        runs = list(self._search(f"tags.`{_ID}` = '{run_id}'" if run_id else f"tags.`{_ID}` != ''"))
        for run in runs:
            if run.info.status != "FINISHED" and not self._being_written(run):
                self._remove(run.info.run_id)
        return {run.data.tags[_ID] for run in runs if run.info.status == "FINISHED"}

    def _being_written(self, run: Any) -> bool:
        host, _, process = run.data.tags.get(_WRITER, "").rpartition(":")
        if host != platform.node():
            return bool(host)
        if int(process) == os.getpid():
            return any(run.info.run_id == ours for ours, _ in self._open.values())
        return psutil.pid_exists(int(process))

    def _search(self, condition: str) -> Iterator[Any]:
        page = self.client.search_runs([self.experiment], condition)
        yield from page
        while page.token:
            page = self.client.search_runs([self.experiment], condition, page_token=page.token)
            yield from page

    def _remove(self, run: str) -> None:
        self.client.set_terminated(run, "KILLED")
        self.client.delete_run(run)

    def _tags(self, cell: Cell) -> dict[str, str | None]:
        tags = {"kind": "cell", "mlflow.runColor": self._looks[cell.name]["color"]}
        return {"mlflow.source.name": "boostbench", **tags}

    def _log_cell(self, cell: Cell, result: Result) -> None:
        where, run_id = result.environment, _run_id(cell, result)
        params = (
            result.params
            | _about(cell)
            | {"noise": round(result.noise_rate, 4), "device": where.device}
        )
        tags = {f"version.{name}": version for name, version in where.libraries.items()} | {
            "data_hash": result.data_hash,
            "hardware": where.hardware,
            "version.python": where.python,
            "mlflow.source.git.commit": where.git_commit,
            "stop_reason": result.stop_reason,
        }
        rounds = np.array(result.curve["round"], int)
        wanted = _thinned(cell.rounds) | {rounds[-1]}
        points = {("fit_seconds", 0): result.fit_seconds} | {
            (name, int(step)): value
            for name in _CURVES
            for step, value in zip(rounds, result.curve.get(name, ()), strict=False)
            if step in wanted
        }
        losses = enumerate(result.details.get("epoch_loss", ()), start=1)
        points |= {("epoch_loss", step): loss for step, loss in losses}
        if run_id in self._open:
            run, logged = self._open[run_id]
            points = {point: value for point, value in points.items() if point not in logged}
            for key, value in tags.items():
                if value:
                    self.client.set_tag(run, key, value)
        else:
            started = result.finished - result.fit_seconds - result.selection_seconds
            run = self._start(run_id, cell.title, self._tags(cell) | tags, started)
        self.client.log_batch(run, _metrics(points, result.finished), _listed(params))
        self.client.set_terminated(run, end_time=int(1000 * result.finished))
        self._open.pop(run_id, None)

    def _log_summary(self, study: Study, folder: Path, files: list[Path]) -> None:
        # The description shows on the run's page; it takes the findings and the error tables.
        opening = "\n## ".join((folder / "report.md").read_text("utf-8").split("\n## ")[:2])
        tags = {
            "kind": "summary",
            "mlflow.note.content": opening[:_LONGEST_TAG].rpartition("\n")[0],
        }
        with _interrupts_deferred():
            run = self._start(study.id, f"summary of {study.profile}", tags, time.time())
            for path in files:
                self.client.log_artifact(
                    run, str(folder / path), str(path.parent).strip(".") or None
                )
            self.client.set_terminated(run)

    def _start(self, run_id: str, name: str, tags: Mapping[str, str | None], started: float) -> str:
        given = {key: value for key, value in tags.items() if value}
        given |= {_ID: run_id, _WRITER: f"{platform.node()}:{os.getpid()}"}
        return self.client.create_run(self.experiment, int(1000 * started), given, name).info.run_id

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """One writer at a time: two that both find a run missing would both add it."""
        try:
            with self._lock:
                yield
        except (MlflowException, SQLAlchemyError, OSError) as error:
            raise UserError(f"Could not write to MLflow. Results are safe. {error}") from None


def _client(uri: str) -> MlflowClient:
    """A new SQLite store is made elsewhere, as a half-made one could never be opened."""
    database = Path(uri.removeprefix("sqlite:///"))
    if uri.startswith("sqlite:///") and not database.exists():
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            MlflowClient(f"sqlite:///{folder}/new.db").search_experiments()
            Path(f"{database}-journal").unlink(missing_ok=True)  # of a store that was deleted
            write_atomically(database, Path(folder, "new.db").read_bytes())
    return MlflowClient(uri)


def experiments() -> dict[str, str]:
    """The name and id of each of boostbench's experiments, the newest first."""
    try:
        found = MlflowClient(view.tracking_uri()).search_experiments()
    except (MlflowException, SQLAlchemyError) as error:
        raise UserError(f"Could not read MLflow's store. {error}") from None
    return {e.name: e.experiment_id for e in found if view.VIEW_TAG in e.tags}


def _run_id(cell: Cell, result: Result) -> str:
    return f"{result.id}-{cell.name}"


def _about(cell: Cell) -> dict[str, Any]:
    return {
        "dataset": cell.dataset,
        "booster": cell.name,
        "noise": None
        if cell.noise.between or cell.noise.nominal_rate is None
        else round(float(cell.noise.nominal_rate), 4),
        "noise_kind": cell.noise.kind,
        "seed": cell.seed,
        "fold": cell.fold and cell.fold[0],
    }


def _listed(params: dict[str, Any]) -> list[Param]:
    given = {name: value for name, value in params.items() if value is not None}
    return [Param(re.sub(r"[^\w.-]", "_", k), str(v)[:500]) for k, v in given.items()]


def _metrics(points: dict[tuple[str, int], float], when: float) -> list[Metric]:
    return [Metric(name, round(v, 4), int(1000 * when), step) for (name, step), v in points.items()]


def _thinned(last: int) -> set[int]:
    rounds = np.array(recorded(last))
    targets = np.r_[np.geomspace(1, last, _POINTS), 10, 100, 1000].round()
    return set(rounds[np.searchsorted(rounds, targets).clip(max=len(rounds) - 1)].tolist())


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
