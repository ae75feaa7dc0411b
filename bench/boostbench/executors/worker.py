"""What a worker process does with a cell."""

import json
import multiprocessing
import os
import pickle
import platform
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from boostbench.cell.fit import Fit
from boostbench.cell.predicting import for_users
from boostbench.cell.scoring import score
from boostbench.data.catalogue import Source
from boostbench.data.dataset import Dataset
from boostbench.data.loading import load
from boostbench.errors import UserError
from boostbench.executors.environment import hardware
from boostbench.files import digest, write_atomically
from boostbench.planning import plugins
from boostbench.planning.cells import Cell
from boostbench.planning.fingerprint import fingerprint, inputs, releases
from boostbench.results.store import Environment, Result
from boostzoo.peers.any_classifier import AnyClassifier


@dataclass(frozen=True)
class Job:
    cell: Cell
    source: Source
    data_hash: str
    device: str
    checkpoints: Path
    git_commit: str | None = None
    keep_model: bool = False

    @property
    def key(self) -> str:
        return self.cell.key(self.data_hash)

    @property
    def checkpoint(self) -> Path:
        backend = self.cell.gpu_code if self.device == "cuda" else self.device
        return self.checkpoints / f"{digest(self.key, backend, self.cell.libraries)}.pickle"

    @property
    def curves(self) -> Path:
        """Where a long cell leaves its curves so far."""
        return self.checkpoint.with_suffix(".json")


class Done(NamedTuple):
    result: Result
    predictions: bytes
    model: bytes | None
    own: list[Path]  # checkpoints, of no use once the result is saved
    shared: list[Path]  # those that other cells of the run may still want


def discard(checkpoints: list[Path]) -> None:
    for path in checkpoints:
        for suffix in path.suffix, ".lock", ".read":
            path.with_suffix(suffix).unlink(missing_ok=True)


class Failed(NamedTuple):
    """Text, since not every exception survives pickling."""

    reason: str

    @classmethod
    def by(cls, error: BaseException) -> "Failed":
        return cls(
            str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        )


def start_worker(threads: int, folder: Path, gpus: str | None) -> None:
    """Keep to this worker's share of the machine, and never outlive the command."""
    os.chdir(folder)
    if gpus is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus
    os.environ["OMP_NUM_THREADS"] = str(threads)  # for the libraries that load later
    threadpool_limits(threads)

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def warm_up(job: Job) -> int:
    """Import and compile, so that no cell's time includes that. Gives this process's id."""
    with suppress(Exception):  # if it matters, the real fit will raise it too
        _fit_a_toy(job.cell.booster, job.device, _data(job).X.dtype)
    return os.getpid()


def run_jobs(jobs: list[Job], threads: int) -> list[Done | Failed]:
    """Several jobs run as threads, which is how they share a GPU."""

    def attempt(job: Job) -> Done | Failed:
        try:
            return run_job(job, max(1, threads // len(jobs)))
        except (Exception, SystemExit) as error:
            return Failed.by(error)

    if len(jobs) == 1:
        return [attempt(jobs[0])]
    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(attempt, jobs))


def run_job(job: Job, threads: int) -> Done:
    cell, data = job.cell, _data(job)
    libraries = _check_code(job)
    networks = job.checkpoints / "networks" / digest(inputs([cell.params, cell.grid])[0], libraries)

    def show(curves: Any) -> None:
        write_atomically(job.curves, json.dumps(curves))

    fit = Fit(cell, data, job.device, threads, job.checkpoint, networks, show)
    model = fit.train(fit.select())
    scores = score(fit, model)
    result = Result(
        key=job.key,
        cell=cell.model_dump(mode="json"),
        data_hash=job.data_hash,
        environment=Environment(
            device=job.device,
            hardware=hardware(job.device),
            threads=threads,
            python=platform.python_version(),
            libraries=libraries,
            git_commit=job.git_commit,
        ),
        finished=time.time(),
        params=_params(model),
        noise_rate=fit.noise_rate,
        selection=fit.progress.selection,
        selection_seconds=fit.progress.selection_seconds,
        stop_reason=model.stop_reason_,
        curve=scores.curve,
        history=scores.history,
        details=scores.details,
    )
    files = getattr(model, "checkpoint_files_", [])
    kept = pickle.dumps(for_users(model, data.classes)) if job.keep_model else None
    own = [job.checkpoint, job.curves, *fit.progress.spent, *files[1:]]
    return Done(result, scores.predictions.to_bytes(), kept, own, shared=files[:1])


def _check_code(job: Job) -> dict[str, str]:
    """Refuse to train with anything but the planned code. Gives this worker's libraries."""
    cell = job.cell
    here = fingerprint(plugins.booster_class(cell.booster), cell.params, cell.grid)
    other = sorted(releases(here.libraries).items() - releases(cell.libraries).items())
    other_gpu_code = job.device == "cuda" and here.gpu_code != cell.gpu_code
    if other or other_gpu_code or here.code != cell.code:
        found = ", ".join(f"{name} {release}" for name, release in other) or "other code"
        raise UserError(f"The worker has {found}, which is not what was planned.")
    return here.libraries


def _data(job: Job) -> Dataset:
    return _load_unchanged(job.cell.dataset, job.source.model_dump_json(), job.data_hash)


@lru_cache(maxsize=1)
def _load_unchanged(name: str, source: str, fetched_hash: str) -> Dataset:
    data = load(name, Source.model_validate_json(source))
    if data.hash() != fetched_hash:
        raise UserError(f"{name} has changed since it was fetched. Run again.")
    return data


def _params(model: Any) -> dict[str, Any]:
    params = model.get_params(deep=False) | getattr(model, "chosen_", {})
    if isinstance(model, AnyClassifier):
        params = model.model_.get_params(deep=False)
    if getattr(model, "max_depth_", None):
        params["fitted_depth"] = model.max_depth_
    params.pop("checkpoints", None)
    text = json.dumps(params, default=lambda v: v.tolist() if hasattr(v, "tolist") else repr(v))
    return json.loads(text, parse_constant=str)


@cache
def _fit_a_toy(booster: str, device: str, dtype: np.dtype) -> None:
    X = np.random.default_rng(0).integers(0, 10, (40, 2)).astype(dtype)
    model = plugins.build(booster, {}, 1).set_params(n_jobs=1, device=device)
    model.fit(X, X[:, 0] > 4).predict(X)
