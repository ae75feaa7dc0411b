"""Sharing out one machine's cores and GPUs, and running cells on them."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from queue import LifoQueue
from typing import Any, NamedTuple

import joblib

from boostbench.executors import devices
from boostbench.executors.slot import OnCurves, Slot
from boostbench.executors.worker import Done, Failed, Job
from boostbench.planning.config import Limits
from boostzoo.runtime.hardware import Needs, count_gpus

ON_A_GPU = 4  # cells side by side; a small network alone leaves most of a card idle

OnOutcome = Callable[[Job, Done | Failed], None]


class Layout(NamedTuple):
    cpu_slots: int
    cards: list[str]  # the GPUs of each GPU slot, as CUDA_VISIBLE_DEVICES lists them
    threads: int  # of each slot


def group(jobs: list[Job], at_once: int | None, gpus: int) -> list[list[Job]]:
    """What each task runs: one cell or, on a GPU, a few cells of networks on the same data."""

    def company(job: Job) -> str | None:
        fills_a_card = job.source.streamed or job.cell.params.get("n_devices", 1) > 1
        shares = job.device == "cuda" and job.cell.networks and not fills_a_card
        return job.cell.dataset if shares else None

    groups = []
    for shared, run in groupby(jobs, company):
        alike = list(run)
        size = min(at_once or ON_A_GPU, ON_A_GPU, -(-len(alike) // max(gpus, 1))) if shared else 1
        groups += [alike[start : start + size] for start in range(0, len(alike), size)]
    return groups


def lay_out(groups: list[list[Job]], most: int | None, cores: int, gpus: int) -> Layout:
    """A slot per GPU and per core, as far as there is work. Threads never outnumber the cores."""
    on_gpu = [jobs[0] for jobs in groups if jobs[0].device == "cuda"]
    each = max((job.cell.params.get("n_devices", 1) for job in on_gpu), default=1)
    names = (os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(gpus)))).split(",")
    count = min(len(on_gpu), max(1, gpus // each), most or gpus) if gpus else 0
    cards = [",".join(names[slot * each : (slot + 1) * each]) for slot in range(count)]
    cpu_slots = min(len(groups) - len(on_gpu), max(1, min(cores, most or cores) - count))
    return Layout(cpu_slots, cards, max(1, cores // max(1, cpu_slots + count)))


class Machine:
    def __init__(self, layout: Layout, folder: Path) -> None:
        self.slots = {
            "cpu": [Slot(layout.threads, folder, None) for _ in range(layout.cpu_slots)],
            "cuda": [Slot(layout.threads, folder, cards) for cards in layout.cards],
        }
        self.free: dict[str, LifoQueue[Slot]] = {device: LifoQueue() for device in self.slots}
        for device, slots in self.slots.items():
            for slot in slots:
                self.free[device].put(slot)

    def run(self, jobs: list[Job], limits: Limits, on_curves: OnCurves) -> list[Done | Failed]:
        """On the next free slot of the right kind."""
        free = self.free[jobs[0].device]
        slot = free.get()
        try:
            return slot.run(jobs, limits, on_curves)
        finally:
            free.put(slot)

    def close(self) -> None:
        with ThreadPoolExecutor() as together:
            list(together.map(Slot.close, [*self.slots["cpu"], *self.slots["cuda"]]))


class Local:
    """Runs cells on this machine. `Cluster` offers the same methods."""

    def __init__(self, most_workers: int | None) -> None:
        self.most_workers = most_workers

    def gpus(self) -> int:
        return count_gpus()

    def find_gpu_faults(self, needs: list[Needs]) -> devices.Faults:
        return devices.find_gpu_faults(needs)

    @contextmanager
    def running(
        self, jobs: list[Job], limits: Limits, on_curves: OnCurves, on_outcome: OnOutcome
    ) -> Iterator[None]:
        """Start `jobs` in order. The callbacks come from other threads."""
        gpus = self.gpus() if any(job.device == "cuda" for job in jobs) else 0
        groups = group(jobs, self.most_workers, gpus)
        machine = Machine(lay_out(groups, self.most_workers, joblib.cpu_count(), gpus), Path.cwd())

        def work(jobs: list[Job]) -> None:
            try:
                outcomes: Any = machine.run(jobs, limits, on_curves)
            except Exception as error:
                outcomes = [Failed.by(error)] * len(jobs)
            for job, outcome in zip(jobs, outcomes, strict=True):
                on_outcome(job, outcome)

        with ExitStack() as stack:
            lanes = {
                d: ThreadPoolExecutor(len(slots)) for d, slots in machine.slots.items() if slots
            }
            for lane in lanes.values():
                stack.enter_context(lane)
            stack.callback(machine.close)
            for lane in lanes.values():
                stack.callback(lane.shutdown, wait=False, cancel_futures=True)
            for jobs in groups:
                lanes[jobs[0].device].submit(work, jobs)
            yield
