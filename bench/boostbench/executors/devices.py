"""Choosing each cell's device."""

from collections.abc import Callable

from boostbench.data.facts import Facts
from boostbench.planning import plugins
from boostbench.planning.cells import Cell


def choose_device(cell: Cell, about: Facts, gpus: Callable[[], int]) -> str:
    if cell.device != "auto":
        return cell.device
    suits = gpus() and plugins.build(cell.booster, cell.params).prefers_gpu(about.problem())
    return "cuda" if suits else "cpu"
