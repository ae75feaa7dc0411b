"""Finding boosters: entry points, files in `plugins/`, and classifiers named by import path."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from boostbench.errors import UserError, unknown

FOLDER = "plugins"


class BrokenPlugin(UserError):
    """A booster that cannot be loaded. The others go on."""


class NoBooster(BrokenPlugin):
    """A file in `plugins/` that defines none, as one that holds networks would not."""


@cache
def _entry_points() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group="boostbench.boosters")}


def registered() -> dict[str, str]:
    """Each id with its module and, for an entry point, its class. Ours are entry points too."""
    if Path(FOLDER).is_dir() and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    found = dict(_entry_points())
    for path in sorted(Path(FOLDER).glob("[!_.]*.py")):
        found[path.stem] = f"{FOLDER}.{path.stem}"
    return found


def booster_class(booster_id: str) -> Any:
    """A booster, or any scikit-learn classifier."""
    target = registered().get(booster_id, booster_id)
    if booster_id not in registered() and (
        "." not in target or not find_spec(target.split(".")[0])
    ):
        raise UserError(unknown("booster", booster_id, registered()))
    if _entry_points().get(booster_id, target) != target:
        raise BrokenPlugin(f"{FOLDER}/{booster_id}.py has an installed booster's id. Rename it.")
    names_a_class = ":" in target or target == booster_id
    try:
        with _without_bytecode():
            found = resolve_name(target) if names_a_class else import_module(target)
    except (Exception, SystemExit) as error:
        raise BrokenPlugin(f"{target} failed to import: {type(error).__name__}: {error}") from None
    if not inspect.ismodule(found) or target == booster_id:
        if not _is_classifier(found):
            raise UserError(f"{target} is not a scikit-learn classifier.")
        return found
    own = [c for c in vars(found).values() if _is_classifier(c) and c.__module__ == target]
    leaves = {c for c in own if not any(other is not c and issubclass(other, c) for other in own)}
    if len(leaves) != 1:
        said = f"{FOLDER}/{booster_id}.py must define one booster, not {len(leaves)}."
        raise (BrokenPlugin if leaves else NoBooster)(said)
    return leaves.pop()


@contextmanager
def _without_bytecode() -> Iterator[None]:
    """Python's bytecode cache misses an edit that keeps a file's size and second."""
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before


def _is_classifier(found: Any) -> bool:
    wanted = ("fit", "predict", "get_params")
    return inspect.isclass(found) and all(hasattr(found, name) for name in wanted)


def build(booster_id: str, params: dict[str, Any], rounds: int | None = None) -> Any:
    """An unfitted booster. Any other classifier is wrapped as one."""
    from sklearn.base import is_classifier

    from boostzoo.base import Booster
    from boostzoo.peers.any_classifier import AnyClassifier, rounds_parameter

    model = booster_class(booster_id)(**params)
    if isinstance(model, Booster):
        return model.set_params(n_estimators=rounds or model.n_estimators)
    if not is_classifier(model):
        raise UserError(f"{booster_id} is not a classifier.")
    counter = rounds_parameter(model)
    own = (rounds or getattr(model, counter) or 100) if counter else 1
    return AnyClassifier(own, estimator=model)


def lacking(model: Any) -> str | None:
    """What a booster needs that is not installed, and how to install it."""
    needs = model.requires.items()
    return next(
        (f"{name} is not installed: {how}" for name, how in needs if not find_spec(name)), None
    )
