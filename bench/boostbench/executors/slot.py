"""One worker process, watched from outside, so that a hang or a crash fails only its own cells."""

import json
import multiprocessing
import threading
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from pebble import ProcessExpired, ProcessPool

from boostbench.executors.worker import Done, Failed, Job, run_jobs, start_worker, warm_up
from boostbench.planning.config import Limits

_LOOK_SECONDS = 0.1
_WARM_UP_SECONDS = 120  # allowed on top of a time limit, for imports and compiling

OnCurves = Callable[[Job, dict[str, dict[str, float]]], None]


class Slot:
    def __init__(self, threads: int, folder: Path, gpus: str | None) -> None:
        self.threads, self.stopped = threads, threading.Event()
        spawn = multiprocessing.get_context("spawn")  # neither CUDA nor OpenMP survives a fork
        self.pool = ProcessPool(1, 0, start_worker, [threads, folder, gpus], spawn)

    def run(self, jobs: list[Job], limits: Limits, on_curves: OnCurves) -> list[Done | Failed]:
        try:
            allowed = limits.seconds and limits.seconds + _WARM_UP_SECONDS
            worker = psutil.Process(
                self._await(self.pool.schedule(warm_up, jobs[:1], timeout=allowed))
            )

            def watch() -> None:
                if limits.memory_gb and _memory(worker) > limits.memory_gb * 1e9 * len(jobs):
                    worker.kill()
                    raise MemoryError
                for job in jobs:
                    with suppress(FileNotFoundError):
                        taken = job.curves.replace(job.curves.with_suffix(".read"))
                        on_curves(job, json.loads(taken.read_bytes()))

            future = self.pool.schedule(run_jobs, [jobs, self.threads], timeout=limits.seconds)
            try:
                return self._await(future, watch)
            except MemoryError:
                wait([future])  # until the pool has seen the death, it would lose the next job
                reason = f"It went over its memory limit of {limits.memory_gb:g} GB."
        except TimeoutError:
            reason = f"It went over its time limit of {limits.seconds:g} s."
        except ProcessExpired as error:
            hint = " The system may have run out of memory." * (error.exitcode == -9)
            reason = f"Its process died, with code {error.exitcode}.{hint}"
        return [Failed(reason)] * len(jobs)

    def close(self) -> None:
        self.stopped.set()
        self.pool.stop()
        self.pool.join()

    def _await(self, future: Any, watch: Callable[[], Any] = lambda: None) -> Any:
        while not wait([future], _LOOK_SECONDS).done:
            if self.stopped.is_set():
                raise InterruptedError("The run was stopped.")
            watch()
        return future.result()


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
    return 0
