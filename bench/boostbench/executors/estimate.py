"""How much work cells are, and a word of warning before a long run."""

import json
from collections.abc import Callable
from contextlib import suppress

import psutil
from pebble import ProcessExpired

from boostbench.console import console
from boostbench.data.facts import Facts
from boostbench.executors.child import in_child
from boostbench.executors.worker import Job
from boostbench.planning import plugins

_WORTH_TIMING = 1e10  # values that networks will read; less takes minutes at most
_WORTH_SAYING = 600  # seconds
_MOST_TIMING_SECONDS = 300
_HUNGRY = {"noise-aware": 5}  # times the usual memory, since each of its folds bins the table
_WORKER_BYTES = 500_000_000
_NETWORK_COST = 50  # of an epoch, in rounds of trees


def work(job: Job, facts: dict[str, Facts]) -> int:
    """A rough measure, good for putting cells in order."""
    cell, shape = job.cell, facts[job.cell.dataset].shape
    passes = _NETWORK_COST * cell.params.get("epochs", 20) if cell.networks else 1
    return shape.train * (shape.features + shape.classes) * cell.rounds * passes


def fit_in_memory(jobs: list[Job], facts: dict[str, Facts]) -> int:
    """How many of the largest of these cells the free memory holds."""

    def need(job: Job) -> int:
        about = facts[job.cell.dataset]
        per_row = 0 if about.streamed else 16 * about.shape.features + 60 * about.shape.classes
        return _WORKER_BYTES + about.shape.train * per_row * _HUNGRY.get(job.cell.booster, 1)

    largest = max(map(need, jobs))
    return max(1, psutil.virtual_memory().available // largest)


def announce(jobs: list[Job], facts: dict[str, Facts], gpus: Callable[[], int]) -> None:
    """Time a few steps of each kind of network, in a child, which keeps none of a GPU's memory."""
    jobs = [job for job in jobs if job.cell.networks]
    if sum(work(job, facts) for job in jobs) < _WORTH_TIMING * _NETWORK_COST:
        return
    try:
        each = in_child(_time_jobs, jobs, facts, seconds=_MOST_TIMING_SECONDS)
    except (ProcessExpired, TimeoutError):  # if it matters, the real fit will fail too
        return
    # Cells on a CPU share its cores, so they add up.
    at_once = [gpus() if job.device == "cuda" else 1 for job in jobs]
    seconds = sum(taken / cells for taken, cells in zip(each, at_once, strict=True))
    if seconds >= _WORTH_SAYING:
        console.print(
            f"This will take about {_roughly(seconds)} on this hardware, judging by a few training "
            "steps. Ctrl-C stops it, and a rerun goes on from the last epoch.",
            style="bold",
        )


def _time_jobs(jobs: list[Job], facts: dict[str, Facts]) -> list[float]:
    from boostbench.executors.network_timing import estimate_seconds

    each, known = [], {}
    for job in jobs:
        cell = job.cell
        model = plugins.build(cell.booster, cell.params, cell.rounds).set_params(device=job.device)
        kind = json.dumps([cell.dataset, model.estimator, model.epochs, cell.rounds], default=repr)
        if kind not in known:
            with suppress(Exception):  # if it matters, the real fit will raise it too
                known[kind] = estimate_seconds(model, facts[cell.dataset].problem())
        each.append(known.get(kind, 0.0))
    return each


def _roughly(seconds: float) -> str:
    units = {"years": 365 * 86400, "days": 86400, "hours": 3600, "minutes": 60}
    unit = next((name for name, size in units.items() if seconds >= 2 * size), "minutes")
    return f"{seconds / units[unit]:.0f} {unit}"
