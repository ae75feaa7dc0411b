"""One worker process, watched from outside, so that a hang or a crash fails only its own cells."""

import json
import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any

import psutil
from pebble import ProcessExpired, ProcessPool

from boostbench.executors.worker import Done, Failed, Job, run_jobs, start_worker, warm_up
from boostbench.planning.config import Limits

_LOOK_SECONDS = 0.1
_WARM_UP_SECONDS = 120  # allowed on top of a time limit, for imports and compiling
_OF_THE_ENGINE = {"numba", "numpy", "scikit-learn", "scipy"}

OnCurves = Callable[[Job, dict[str, dict[str, float]]], None]


class Slot:
    """A share of the machine, which runs one task at a time.

    torch and libraries such as LightGBM each bring a copy of OpenMP, and on macOS two copies crash
    a process. So a slot keeps a process for each side, and starts it when it is first needed.
    """

    def __init__(self, threads: int, folder: Path, gpus: str | None) -> None:
        self.threads, self.stopped = threads, threading.Event()
        spawn = multiprocessing.get_context("spawn")  # neither CUDA nor OpenMP survives a fork
        self._pools = [
            ProcessPool(1, 0, start_worker, [threads, folder, gpus], spawn) for _ in range(2)
        ]
        self._sides: list[str] = []  # of the pools, in the order in which they were needed
        self._pool = self._pools[0]

    def run(self, jobs: list[Job], limits: Limits, on_curves: OnCurves) -> list[Done | Failed]:
        pool = self._pool_for(jobs[0])
        try:
            allowed = limits.seconds and limits.seconds + _WARM_UP_SECONDS
            with _deaf_to_ctrl_c():
                warming = pool.schedule(warm_up, jobs[:1], timeout=allowed)
            worker = psutil.Process(self._await(warming))

            def watch() -> None:
                if limits.memory_gb and _memory(worker) > limits.memory_gb * 1e9 * len(jobs):
                    worker.kill()
                    raise MemoryError
                for job in jobs:
                    with suppress(FileNotFoundError):
                        taken = job.curves.replace(job.curves.with_suffix(".read"))
                        on_curves(job, json.loads(taken.read_bytes()))

            future = pool.schedule(run_jobs, [jobs, self.threads], timeout=limits.seconds)
            try:
                return self._await(future, watch)
            except MemoryError:
                wait([future])  # until the pool has seen the death, it would lose the next job
                reason = f"It went over its memory limit of {limits.memory_gb:g} GB."
        except TimeoutError:
            reason = f"It went over its time limit of {limits.seconds:g} s."
        except ProcessExpired as error:
            reason = f"Its process died, with code {error.exitcode}."
            if error.exitcode == -9:
                reason += " The system may have run out of memory."
        return [Failed(reason)] * len(jobs)

    def close(self) -> None:
        self.stopped.set()
        for pool in self._pools:
            pool.stop()
            pool.join()

    def _pool_for(self, job: Job) -> ProcessPool:
        if side := _side_of(job):
            if side not in self._sides:
                self._sides.append(side)
            self._pool = self._pools[self._sides.index(side)]
        return self._pool

    def _await(self, future: Any, watch: Callable[[], Any] = lambda: None) -> Any:
        while not wait([future], _LOOK_SECONDS).done:
            if self.stopped.is_set():
                raise InterruptedError("The run was stopped.")
            watch()
        return future.result()


def _side_of(job: Job) -> str | None:
    """None for a cell that needs our tree engine alone, and can run on either."""
    libraries = job.cell.libraries.keys()
    if job.device == "cuda" or "torch" in libraries:
        return "torch"
    return None if "numba" in libraries and libraries <= _OF_THE_ENGINE else "peers"


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Processes started here inherit this, so none prints a traceback from amid its imports."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the block
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
    return 0
