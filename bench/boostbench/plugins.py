"""Finding boosters. The built-in ones register as any package would, by entry point."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from boostbench.problems import UserError, unknown


@cache
def registered() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="boostbench.boosters")}


def booster_class(booster_id: str) -> Any:
    if booster_id not in registered():
        raise UserError(unknown("booster", booster_id, registered()))
    return registered()[booster_id].load()
