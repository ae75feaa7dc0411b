"""An MLflow experiment, and the writing of its runs. Nothing else imports MLflow."""

import logging
import math
import os
import platform
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from boostbench.errors import UserError
from boostbench.files import workspace, write_atomically
from boostbench.tracking import location, view
from boostbench.tracking.entries import Entry

location.set_environment()

from mlflow import MlflowClient  # noqa: E402  (it reads the environment as it loads)
from mlflow.entities import Metric, Param, RunTag, ViewType  # noqa: E402
from mlflow.exceptions import MlflowException  # noqa: E402
from sqlalchemy.exc import SQLAlchemyError  # noqa: E402

_ID, _OWNER, _WRITER = "boostbench.id", "boostbench.owner", "boostbench.writer"
_SUPERSEDED = "superseded"  # tells a run that we put aside from one that a person deleted
_COLOUR = "mlflow.runColor"
_LONGEST_PARAMETER = 500
_RUNS_AT_ONCE = 5000


class Run(NamedTuple):
    """One that boostbench has logged whole."""

    handle: str  # MLflow's id
    id: str  # its entry's
    booster: str | None
    colour: str | None
    superseded: bool


class Experiment:
    """The runs of one profile of one workspace. Any others in the experiment are left alone."""

    def __init__(self, profile: str) -> None:
        logging.getLogger("mlflow").setLevel(logging.WARNING)
        self.client = _client(location.tracking_uri())
        self._owner = location.own_name(profile)
        self._unfinished: set[str] = set()
        self.id = self._find_or_create(location.chosen_name() or self._owner)

    def start(self, entry: Entry, colour: str | None) -> str:
        tags = {
            _OWNER: self._owner,
            _WRITER: f"{platform.node()}:{os.getpid()}",
            _COLOUR: colour,
            "mlflow.source.name": "boostbench",
        }
        started, given = _milliseconds(entry.started), _given(tags | _tags(entry))
        handle = self.client.create_run(self.id, started, given, entry.name).info.run_id
        self._unfinished.add(handle)
        return handle

    def write(self, handle: str, entry: Entry, with_tags: bool = False) -> None:
        metrics = [
            Metric(name, round(float(value), 4), _milliseconds(entry.ended), int(step))
            for (name, step), value in entry.points.items()
            if value is not None and not math.isnan(value)
        ]
        params = [
            Param(re.sub(r"[^\w.-]", "_", name), str(value)[:_LONGEST_PARAMETER])
            for name, value in _given(entry.params).items()
        ]
        tags = [RunTag(*tag) for tag in _given(_tags(entry)).items()] if with_tags else []
        self.client.log_batch(handle, metrics, params, tags)
        if entry.files:
            self._upload(handle, entry.files)

    def finish(self, handle: str, entry: Entry) -> None:
        self.client.set_terminated(handle, end_time=_milliseconds(entry.ended))
        self._unfinished.remove(handle)

    def abandon(self) -> None:
        """Remove the runs that were started here and not finished."""
        while self._unfinished:
            self._remove(self._unfinished.pop())

    def active(self) -> list[Run]:
        """Any run that a kill or an outage left half written is removed."""
        found = list(self._search(ViewType.ACTIVE_ONLY))
        for run in found:
            if run.info.status != "FINISHED" and not self._being_written(run):
                self._remove(run.info.run_id)
        return _whole(found)

    def deleted(self) -> list[Run]:
        return _whole(list(self._search(ViewType.DELETED_ONLY)))

    def supersede(self, run: Run) -> None:
        """MLflow keeps a deleted run, but shows it only when asked, whatever the filter."""
        self.client.set_tag(run.handle, _SUPERSEDED, "true")
        self.client.delete_run(run.handle)

    def reinstate(self, run: Run) -> None:
        self.client.restore_run(run.handle)
        self.client.delete_tag(run.handle, _SUPERSEDED)

    def paint(self, run: Run, colour: str) -> None:
        self.client.set_tag(run.handle, _COLOUR, colour)

    def _find_or_create(self, wanted: str) -> str:
        """An experiment that was deleted stays so, and keeps its name."""
        for number in count(1):
            self._name = wanted if number == 1 else f"{wanted} ({number})"
            found = self.client.get_experiment_by_name(self._name)
            if not found or found.lifecycle_stage != "deleted":
                break
        tags = view.experiment_tags()
        if not found:
            files = (workspace() / "mlruns" / self._owner).as_uri() if location.is_local() else None
            return self.client.create_experiment(self._name, files, tags)
        for key, value in tags.items() - found.tags.items():
            self.client.set_experiment_tag(found.experiment_id, key, value)
        return found.experiment_id

    def _search(self, stage: int) -> Iterator[Any]:
        token = None
        while True:
            page = self.client.search_runs([self.id], "", stage, _RUNS_AT_ONCE, page_token=token)
            for run in page:
                # Runs of release 0.2 name no owner.
                if _ID in run.data.tags and run.data.tags.get(_OWNER, self._name) == self._owner:
                    yield run
            if not (token := page.token):
                return

    def _being_written(self, run: Any) -> bool:
        host, _, process = run.data.tags.get(_WRITER, "").rpartition(":")
        if host != platform.node():
            return bool(host)
        if int(process) == os.getpid():
            return run.info.run_id in self._unfinished
        return psutil.pid_exists(int(process))

    def _remove(self, handle: str) -> None:
        self.client.set_terminated(handle, "KILLED")
        self.client.delete_run(handle)

    def _upload(self, handle: str, files: Mapping[Path, str | None]) -> None:
        try:
            for path, folder in files.items():
                self.client.log_artifact(handle, str(path), folder)
        except Exception as error:  # each kind of storage has a client with errors of its own
            root = self.client.get_experiment(self.id).artifact_location
            self.abandon()
            cause = f"{type(error).__name__}: {error}"
            if isinstance(error, ModuleNotFoundError):
                cause = f"That takes the package {error.name}, which is not installed"
            raise UserError(
                f"The runs are in MLflow, but the report could not be copied to {root}. {cause}. "
                "A server started with --artifacts-destination, and no --default-artifact-root, "
                "does the copying for the experiments that it makes from then on."
            ) from None


def own_experiments(uri: str) -> dict[str, str]:
    """The name and id of each experiment that this workspace writes to, the newest first."""
    with explained("Could not read MLflow's store."):
        found = MlflowClient(uri).search_experiments()
    return {
        experiment.name: experiment.experiment_id
        for experiment in found
        if view.VIEW_TAG in experiment.tags and location.is_own(experiment.name)
    }


@contextmanager
def explained(opening: str) -> Iterator[None]:
    try:
        yield
    except (MlflowException, SQLAlchemyError, OSError) as error:
        raise UserError(f"{opening} {error}") from None


def _client(uri: str) -> MlflowClient:
    """A new SQLite store is made elsewhere, as a half-made one could never be opened."""
    database = Path(uri.removeprefix("sqlite:///"))
    if uri.startswith("sqlite:///") and not database.exists():
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            MlflowClient(f"sqlite:///{folder}/new.db").search_experiments()
            Path(f"{database}-journal").unlink(missing_ok=True)  # of a store that was deleted
            write_atomically(database, Path(folder, "new.db").read_bytes())
    return MlflowClient(uri)


def _whole(runs: list[Any]) -> list[Run]:
    return [
        Run(
            handle=run.info.run_id,
            id=run.data.tags[_ID],
            booster=run.data.params.get("booster"),
            colour=run.data.tags.get(_COLOUR),
            superseded=_SUPERSEDED in run.data.tags,
        )
        for run in runs
        if run.info.status == "FINISHED"
    ]


def _tags(entry: Entry) -> dict[str, str | None]:
    return entry.tags | {_ID: entry.id}


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _milliseconds(seconds: float) -> int:
    return int(1000 * seconds)
