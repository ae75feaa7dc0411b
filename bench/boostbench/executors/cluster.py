"""The same cells on a Dask cluster. Data and plugins travel with them, so no disk is shared."""

import asyncio
import io
import logging
import multiprocessing
import shutil
import threading
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from distributed import Client, Future, get_worker
from distributed.client import ClosedClientError

from boostbench.console import console
from boostbench.data.loading import load
from boostbench.errors import UserError
from boostbench.executors import devices
from boostbench.executors.machine import Layout, Machine, OnOutcome, group, lay_out
from boostbench.executors.slot import OnCurves
from boostbench.executors.worker import Done, Failed, Job, discard
from boostbench.files import cache_folder, digest, write_atomically
from boostbench.planning import plugins
from boostbench.planning.config import Limits
from boostbench.planning.fingerprint import users_modules
from boostbench.planning.imports import place_of
from boostzoo.runtime.hardware import Needs, count_gpus

WAIT_SECONDS = 30  # for the scheduler, and then for a first worker
LOOK_SECONDS = 5.0  # between checks that the workers with GPUs are still there
_IDLE_SECONDS = 60  # after which a worker ends the processes of a run that never said goodbye
_MOST_IMAGE_BYTES = 1 << 30  # more than this must be at the same path on every worker

Files = dict[str, bytes]  # by path in the worker's folder


class Cluster:
    """Offers the methods of `Local`. Each thread of a Dask worker runs one cell at a time."""

    def __init__(self, address: str) -> None:
        logging.getLogger("distributed").setLevel(logging.ERROR)
        try:
            self.client = Client(address, timeout=WAIT_SECONDS, set_as_default=False)
            self.client.wait_for_workers(1, timeout=WAIT_SECONDS)
            self._gpus = self.client.run(count_gpus)
        except Exception as error:
            raise UserError(
                f"No Dask worker with boostbench installed answers at {address}: {error}"
            ) from None

    def gpus(self) -> int:
        return sum(self._gpus.values())

    def find_gpu_faults(self, needs: list[Needs]) -> devices.Faults:
        """Those of any worker with a GPU, since a cell may land on any."""
        with_gpus = [worker for worker, count in self._gpus.items() if count]
        found = self.client.run(_find_gpu_faults, needs, workers=with_gpus)
        return {wanted: fault for faults in found.values() for wanted, fault in faults.items()}

    @contextmanager
    def running(
        self, jobs: list[Job], limits: Limits, on_curves: OnCurves, on_outcome: OnOutcome
    ) -> Iterator[None]:
        client, run, by_key = self.client, uuid.uuid4().hex, {job.key: job for job in jobs}
        client.subscribe_topic(run, lambda event: on_curves(by_key[event[1][0]], event[1][1]))
        groups = group(jobs, None, self.gpus())
        dispatch = _Dispatch(client, run, groups, limits, on_outcome)
        try:
            dispatch.start(_with_gpus(self._gpus))
            yield
        finally:
            dispatch.stop()
            client.close()


class _Dispatch:
    """One run's tasks: a task for each group of cells, known by its place in the order."""

    def __init__(
        self,
        client: Client,
        run: str,
        groups: list[list[Job]],
        limits: Limits,
        on_outcome: OnOutcome,
    ) -> None:
        self.client, self.run, self.groups = client, run, groups
        self.limits, self.on_outcome = limits, on_outcome
        self._for_gpus = [place for place, jobs in enumerate(groups) if jobs[0].device == "cuda"]
        self._files: dict[str, Future] = {}
        self._unfinished: dict[int, Future] = {}
        self._lock, self._stopped = threading.RLock(), threading.Event()

    def start(self, gpu_workers: list[str]) -> None:
        self._send("code", _workspace_files([job for jobs in self.groups for job in jobs]))
        for place, jobs in enumerate(self.groups):
            if jobs[0].data_hash not in self._files:
                self._send(jobs[0].data_hash, _data_files(jobs[0]))
            self._submit(place, gpu_workers if jobs[0].device == "cuda" else None)
        if self._for_gpus:
            threading.Thread(target=self._follow_gpus, args=[gpu_workers], daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        if self.client.status == "running":
            with self._lock:
                self.client.cancel(list(self._unfinished.values()))
            self.client.run(_end, self.run, on_error="ignore")

    def _send(self, name: str, files: Files) -> None:
        # As a task and not by scatter, so that the scheduler can replace a lost worker's copy.
        with warnings.catch_warnings(action="ignore"):
            self._files[name] = self.client.submit(dict, files, key=f"files-{uuid.uuid4().hex}")

    def _submit(self, place: int, workers: list[str] | None) -> None:
        jobs, on_gpu = self.groups[place], [self.groups[first] for first in self._for_gpus[:1]]
        with self._lock:
            future = self._unfinished[place] = self.client.submit(
                partial(_run_there, self.run, jobs, self.limits, on_gpu),
                self._files["code"],
                self._files[jobs[0].data_hash],
                key=f"cell-{uuid.uuid4().hex}",
                priority=-place,
                workers=workers,
            )
        future.add_done_callback(partial(self._hand_over, place))

    def _hand_over(self, place: int, future: Future) -> None:
        try:
            outcomes = future.result()
        except BaseException as error:
            outcomes = [Failed.by(error)] * len(self.groups[place])
        with self._lock:
            if self._unfinished.get(place) is not future:  # it was moved to another worker
                return
            del self._unfinished[place]
        for job, outcome in zip(self.groups[place], outcomes, strict=True):
            self.on_outcome(job, outcome)

    def _follow_gpus(self, workers: list[str]) -> None:
        """A task is tied to its workers' addresses, and a worker that restarts has a new one."""
        while not self._stopped.wait(LOOK_SECONDS):
            with suppress(OSError, ClosedClientError):  # the tasks report a lost scheduler
                if self.client.nthreads().keys() & workers:
                    continue
                found = _with_gpus(self.client.run(count_gpus, on_error="ignore"))
                if found:
                    self._move_to(found)
                elif workers:
                    console.print("No Dask worker has a GPU now. Waiting for one.")
                workers = found

    def _move_to(self, workers: list[str]) -> None:
        with self._lock:
            for place in self._for_gpus:
                if stranded := self._unfinished.get(place):
                    self._submit(place, workers)
                    stranded.cancel()


def _with_gpus(counts: dict[str, int]) -> list[str]:
    return [worker for worker, count in counts.items() if count]


def _workspace_files(jobs: list[Job]) -> Files:
    """The plugins, the user's modules that cells import, and weights inside the workspace."""
    named = [job.cell.params.get("pretrained") or [] for job in jobs]
    paths = {Path(p) for given in named for p in ([given] if isinstance(given, str) else given)}
    paths = {path for path in paths if not path.is_absolute() and ".." not in path.parts}
    paths |= {p for p in Path(plugins.FOLDER).rglob("*") if "__pycache__" not in p.parts}
    files = {path.as_posix(): path.read_bytes() for path in sorted(paths) if path.is_file()}
    # The folder must exist even if it is empty: it puts the workspace on the import path.
    files[f"{plugins.FOLDER}/.keep"] = b""
    for cell in {(job.cell.booster, job.cell.code): job.cell for job in jobs}.values():
        booster = plugins.booster_class(cell.booster)
        for module, path in users_modules(booster, [cell.params, cell.grid]).items():
            files[place_of(module, path)] = path.read_bytes()
    return files


def _data_files(job: Job) -> Files:
    data, files, packed = load(job.cell.dataset, job.source), {}, io.BytesIO()
    if data.streamed and (lengths := data.X.records["length"]).sum() <= _MOST_IMAGE_BYTES:
        name, records = f"{job.data_hash}.images", np.array(data.X.records)
        files[name] = b"".join(map(data.X.content, range(len(records))))
        records["file"], records["start"] = 0, np.cumsum(lengths) - lengths
        data = replace(data, X=replace(data.X, files=np.array([name.encode()]), records=records))
    joblib.dump(data, packed)
    return files | {f"{job.data_hash}.joblib": packed.getvalue()}


# What follows runs in a Dask worker.

_lock = threading.Lock()
_runs: dict[str, "_Guest"] = {}


class _Guest:
    """One run's folder and processes on this worker."""

    def __init__(self, run: str, code: Files, on_gpu: list[list[Job]]) -> None:
        worker, gpus = get_worker(), count_gpus()
        self.folder, self.busy = Path(worker.local_directory, f"boostbench-{run}"), 0
        self.timer = threading.Timer(_IDLE_SECONDS, _end, [run])  # started when idle
        self.spent: list[Path] = []  # the checkpoints of finished cells
        self.keep(code)
        cores = worker.state.nthreads
        cards = lay_out(on_gpu * gpus, None, cores, gpus).cards
        threads = max(1, cores // len(cards)) if cards else 1  # a GPU's images need decoding
        multiprocessing.current_process().daemon = False  # Dask's may not have children otherwise
        self.machine = Machine(Layout(cores, cards, threads), self.folder)

    def keep(self, files: Files) -> None:
        for name, content in files.items():
            if not (self.folder / name).exists():
                write_atomically(self.folder / name, content)


async def _find_gpu_faults(needs: list[Needs]) -> devices.Faults:
    """In a thread, so that the worker goes on answering its scheduler."""
    return await asyncio.to_thread(devices.find_gpu_faults, needs)


def _run_there(
    run: str, jobs: list[Job], limits: Limits, on_gpu: list[list[Job]], code: Files, data: Files
) -> list[Done | Failed]:
    worker = get_worker()
    with _lock:
        guest = _runs[run] = _runs.get(run) or _Guest(run, code, on_gpu)
        guest.timer.cancel()
        guest.busy += 1
        guest.keep(data)
    parsed = {"reader": "parsed", "local": [guest.folder / f"{jobs[0].data_hash}.joblib"]}
    # Checkpoints outlast the run, so that a rerun that lands on this machine goes on from them.
    here: Any = {
        "source": jobs[0].source.model_copy(update=parsed),
        "checkpoints": cache_folder() / "checkpoints" / digest(str(jobs[0].checkpoints)),
    }
    jobs = [replace(job, **here) for job in jobs]
    try:
        outcomes = guest.machine.run(jobs, limits, lambda j, c: worker.log_event(run, [j.key, c]))
        for place, outcome in enumerate(outcomes):
            if isinstance(outcome, Done):
                guest.spent += outcome.own + outcome.shared
                outcomes[place] = outcome._replace(own=[], shared=[])
        return outcomes
    finally:
        with _lock:
            guest.busy -= 1
            if not guest.busy:
                guest.timer = threading.Timer(_IDLE_SECONDS, _end, [run])
                guest.timer.daemon = True
                guest.timer.start()


def _end(run: str) -> None:
    with _lock:
        if guest := _runs.pop(run, None):
            guest.timer.cancel()
            guest.machine.close()
            discard(guest.spent)
            shutil.rmtree(guest.folder, ignore_errors=True)
