"""Run jobs in a pool of processes that share the cores."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue

import joblib
from pebble import ProcessPool

from boostbench.run.store import Result, Store
from boostbench.run.worker import Job, run_job, start_worker

_MOST_ON_A_GPU = 4  # each process takes its own slice of the card's memory

Outcomes = Iterator[tuple[Job, Result | BaseException]]


def share_cores(jobs: list[Job], most_workers: int | None, cores: int) -> tuple[int, int]:
    """The number of workers, and of threads in each. Their product never exceeds the cores."""
    workers = min(len(jobs), cores, most_workers or cores)
    if any(job.device == "cuda" for job in jobs) and not most_workers:
        workers = min(workers, _MOST_ON_A_GPU)
    return workers, cores // workers


@contextmanager
def running(jobs: list[Job], most_workers: int | None, store: Store) -> Iterator[Outcomes]:
    """Start `jobs`, and give their outcomes as they end. A crash fails only its own job."""
    outcomes: SimpleQueue[tuple[Job, Result | BaseException]] = SimpleQueue()

    def keep(job: Job, future: Future[Result]) -> None:
        # This runs in the pool's thread, so a result never waits in memory for a slow MLflow.
        try:
            store.save(future.result())
            job.checkpoint.unlink(missing_ok=True)
            outcomes.put((job, future.result()))
        except BaseException as error:
            outcomes.put((job, error))

    workers, threads = share_cores(jobs, most_workers, joblib.cpu_count())
    spawn = multiprocessing.get_context("spawn")  # neither CUDA nor OpenMP survives a fork
    pool = ProcessPool(workers, initializer=start_worker, initargs=[threads], context=spawn)
    try:
        for job in jobs:
            pool.schedule(run_job, [job, threads]).add_done_callback(partial(keep, job))
        yield (outcomes.get() for _ in jobs)
    finally:
        pool.stop()
        pool.join()
