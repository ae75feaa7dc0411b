"""Choosing each cell's device. The card is tried in a child, so this process holds none of it."""

from typing import Any

from pebble import ProcessExpired

from boostbench.console import console
from boostbench.data.facts import Facts
from boostbench.executors.child import in_child
from boostbench.planning import plugins
from boostbench.planning.cells import Cell
from boostzoo.runtime.hardware import Needs, check_card, find_fault

TRIAL_SECONDS = 600  # a first trial compiles the tree engine for both devices

Faults = dict[Needs, str]  # why each of these is not met


def choose_devices(cells: list[Cell], facts: dict[str, Facts], executor: Any) -> list[str]:
    """Cells on "auto" get a GPU if they would gain from it and it passes their trial."""
    if not any(cell.device == "auto" for cell in cells) or not executor.gpus():
        return ["cpu" if cell.device == "auto" else cell.device for cell in cells]
    needs = [_needs(cell, facts[cell.dataset]) for cell in cells]
    distinct = list(dict.fromkeys(filter(None, needs)))
    faults = executor.find_gpu_faults(distinct) if distinct else {}
    for fault in dict.fromkeys(faults.values()):
        console.print(f"Using the CPU, not the GPU. {fault}", soft_wrap=True)

    def device(cell: Cell, wanted: Needs | None) -> str:
        if cell.device != "auto":
            return cell.device
        return "cuda" if wanted and wanted not in faults else "cpu"

    return list(map(device, cells, needs))


def find_gpu_faults(needs: list[Needs]) -> Faults:
    """On this machine."""
    try:
        return in_child(_find_faults, needs, seconds=TRIAL_SECONDS)
    except ProcessExpired as error:
        return dict.fromkeys(needs, f"A trial of it crashed, with code {error.exitcode}.")
    except TimeoutError:
        return dict.fromkeys(needs, f"A trial of it had not ended after {TRIAL_SECONDS} s.")


def _find_faults(needs: list[Needs]) -> Faults:
    return {wanted: fault for wanted in needs if (fault := find_fault(wanted))}


def _needs(cell: Cell, about: Facts) -> Needs | None:
    """What a cell on "auto" asks of a GPU, or None if it wants none."""
    if cell.device != "auto":
        return None
    model, problem = plugins.build(cell.booster, cell.params, cell.rounds), about.problem()
    if not model.prefers_gpu(problem):
        return None
    return model.gpu_needs(problem) if hasattr(model, "gpu_needs") else Needs(check_card)
