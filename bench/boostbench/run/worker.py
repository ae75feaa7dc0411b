"""What a worker process does with a cell."""

import json
import multiprocessing
import os
import platform
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from boostbench.data.loading import load
from boostbench.files import digest
from boostbench.plan import Cell
from boostbench.plugins import booster_class
from boostbench.problems import UserError
from boostbench.run.environment import hardware
from boostbench.run.fit import Fit
from boostbench.run.store import Environment, Result


@dataclass(frozen=True)
class Job:
    cell: Cell
    data_hash: str
    device: str
    checkpoints: Path
    git_commit: str | None

    @property
    def key(self) -> str:
        return self.cell.key(self.data_hash)

    @property
    def checkpoint(self) -> Path:
        return self.checkpoints / f"{digest(self.key, self.device, self.cell.libraries)}.pickle"


def start_worker(threads: int) -> None:
    """Keep to this worker's share of the cores, and never outlive the command."""
    threadpool_limits(threads)

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def run_job(job: Job, threads: int) -> Result:
    cell, data = job.cell, load(job.cell.dataset)
    if data.hash() != job.data_hash:
        raise UserError(f"{cell.dataset} has changed since it was fetched. Run `dvc repro -f`.")
    _warm_up(cell.booster, job.device, data.X.dtype)
    fit = Fit(cell, data, job.device, threads, job.checkpoint)
    model = fit.train(fit.select())
    curve, outcomes = fit.score(model)
    params = model.get_params(deep=False)
    if getattr(model, "max_depth_", None):
        params["fitted_depth"] = model.max_depth_
    return Result(
        key=job.key,
        cell=cell.model_dump(mode="json"),
        data_hash=job.data_hash,
        environment=Environment(
            device=job.device,
            hardware=hardware(job.device),
            threads=threads,
            python=platform.python_version(),
            libraries=cell.libraries,
            git_commit=job.git_commit,
        ),
        finished=time.time(),
        params=json.loads(json.dumps(params, default=np.ndarray.tolist)),
        noise_rate=fit.noise_rate,
        selection=fit.progress.selection,
        selection_seconds=fit.progress.selection_seconds,
        stop_reason=model.stop_reason_,
        curve=curve,
        outcomes=outcomes,
    )


@cache
def _warm_up(booster: str, device: str, dtype: np.dtype) -> None:
    """Import and compile on a toy problem, so that no cell's fit time includes that."""
    X = np.random.default_rng(0).integers(0, 10, (40, 2)).astype(dtype)
    with suppress(Exception):  # if it matters, the real fit will raise it too
        model = booster_class(booster)(n_estimators=1, n_jobs=1, device=device)
        model.fit(X, X[:, 0] > 4).predict(X)
