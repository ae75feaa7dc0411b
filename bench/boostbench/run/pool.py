"""Run jobs in a pool of processes that share the cores."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import Future, as_completed
from contextlib import contextmanager

import joblib
from pebble import ProcessPool

from boostbench.run.store import Result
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
def running(jobs: list[Job], most_workers: int | None) -> Iterator[Outcomes]:
    """Start `jobs`, and give their outcomes as they end. A crash fails only its own job."""
    workers, threads = share_cores(jobs, most_workers, joblib.cpu_count())
    spawn = multiprocessing.get_context("spawn")  # neither CUDA nor OpenMP survives a fork
    pool = ProcessPool(workers, initializer=start_worker, initargs=[threads], context=spawn)
    try:
        futures: dict[Future[Result], Job] = {
            pool.schedule(run_job, [job, threads]): job for job in jobs
        }
        yield ((futures[done], done.exception() or done.result()) for done in as_completed(futures))
    finally:
        pool.stop()
        pool.join()
