"""Keeping an experiment to a profile's current study."""

import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from boostbench import report
from boostbench.files import cache_folder, digest
from boostbench.planning.cells import Cell
from boostbench.report.palette import looks
from boostbench.results.store import Result
from boostbench.results.study import Study
from boostbench.tracking import entries, location
from boostbench.tracking.entries import Curves, Entry, Points
from boostbench.tracking.experiment import Experiment, Run, explained


class Tracker:
    def __init__(self, profile: str, boosters: Iterable[str]) -> None:
        self._colours = {name: look["color"] for name, look in looks(boosters).items()}
        self._lock = FileLock(cache_folder() / "locks" / digest(location.tracking_uri()))
        self._training: dict[str, tuple[str, Points]] = {}  # by title, a run and what it has
        with self._writing(), _interrupts_deferred():
            self._experiment = Experiment(profile)

    def show(self, cell: Cell, curves: Curves) -> None:
        """Add to the run of a cell that is still training."""
        entry = entries.of_training(cell, curves, time.time())
        with self._writing(), _interrupts_deferred():
            if cell.title not in self._training:
                self._training[cell.title] = self._start(entry), {}
            handle, logged = self._training[cell.title]
            self._experiment.write(handle, _without(entry, logged))
            logged.update(entry.points)

    def log(self, cell: Cell, result: Result, store: Path) -> None:
        """Add a result that has just been trained."""
        entry = entries.of_cell(cell, result, store)
        with self._writing():
            if cell.title not in self._training:
                return self._add(entry)
            handle, logged = self._training.pop(cell.title)
            with _interrupts_deferred():
                self._experiment.write(handle, _without(entry, logged), with_tags=True)
                self._experiment.finish(handle, entry)

    def abandon(self) -> None:
        """Remove the runs of cells that did not finish."""
        with self._writing(), _interrupts_deferred():
            self._experiment.abandon()

    def publish(self, study: Study, folder: Path, files: list[Path]) -> None:
        """Leave the study's runs in view, each once, and no others."""
        cells = {entries.cell_id(cell, result): (cell, result) for cell, result in study.done}
        version = digest(report.version(study), sorted(cells))

        def is_current(run: Run) -> bool:
            return run.id in cells or run.id.startswith(version)

        with self._writing():
            logged = self._keep_only(is_current)
            if not logged >= {*cells, version}:
                logged |= self._bring_back(lambda run: is_current(run) and run.id not in logged)
            for id_, (cell, result) in cells.items():
                if id_ not in logged:
                    self._add(entries.of_cell(cell, result, study.folder))
            if version not in logged:  # the summary goes last, so it vouches for the means
                last = time.time()
                for entry in entries.of_means(study, version, last):
                    last = entry.started
                    if entry.id not in logged:
                        self._add(entry)
                self._add(entries.of_summary(study, version, last - entries.MOMENT, folder, files))

    def _keep_only(self, wanted: Callable[[Run], bool]) -> set[str]:
        kept: set[str] = set()
        for run in self._experiment.active():
            if wanted(run) and run.id not in kept:
                kept.add(run.id)
                self._repaint(run)
            else:
                self._experiment.supersede(run)
        return kept

    def _bring_back(self, wanted: Callable[[Run], bool]) -> set[str]:
        """Give the ids that need no new run. One that a person deleted stays deleted."""
        runs = [run for run in self._experiment.deleted() if wanted(run)]
        settled = {run.id for run in runs if not run.superseded}
        for run in runs:
            if run.id not in settled:
                settled.add(run.id)
                self._experiment.reinstate(run)
                self._repaint(run)
        return settled

    def _repaint(self, run: Run) -> None:
        """A booster that joins a profile may take the colour that another had."""
        if run.booster and (colour := self._colours[run.booster]) != run.colour:
            self._experiment.paint(run, colour)

    def _start(self, entry: Entry) -> str:
        return self._experiment.start(entry, self._colours.get(entry.params.get("booster", "")))

    def _add(self, entry: Entry) -> None:
        with _interrupts_deferred():
            handle = self._start(entry)
            self._experiment.write(handle, entry)
            self._experiment.finish(handle, entry)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """One writer at a time: two that both find a run missing would both add it."""
        with explained("Could not write to MLflow. Results are safe."), self._lock:
            yield


def _without(entry: Entry, logged: Points) -> Entry:
    points = {point: value for point, value in entry.points.items() if point not in logged}
    return replace(entry, points=points)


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
