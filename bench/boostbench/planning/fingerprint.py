"""What a cell's result depends on besides its settings and data: code and libraries."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name, walk_packages
from typing import Any, NamedTuple

import boostbench.cell
from boostbench.files import digest, hash_file
from boostbench.planning import imports
from boostbench.planning.plugins import BrokenPlugin
from boostzoo.runtime.source import hash_source

_OURS = ("boostbench", "boostzoo")
# Of the libraries that our own code imports, those that do its arithmetic.
_NUMERICAL = {"numba": "numba", "numpy": "numpy", "scipy": "scipy", "sklearn": "scikit-learn"}
_METRICS = "boostbench.results.metrics"
# Imports of these are not followed.
_COVERED_ELSEWHERE = (
    # by the cell's settings
    "boostbench.planning",
    "boostbench.validation",
    # by the hash of the data
    "boostbench.data.formats",
    "boostbench.data.tables",
    "boostzoo.data.columns",
    "boostzoo.frozen",
    # by nothing, since they cannot change a prediction
    "boostbench.console",
    "boostbench.errors",
    "boostbench.files",
    "boostbench.results",
)


class Fingerprint(NamedTuple):
    code: str  # a hash of what trains the cell and makes its predictions
    gpu_code: str  # of what only a GPU runs besides
    libraries: dict[str, str]  # their versions


class _Reach(NamedTuple):
    """What some modules import, directly or not."""

    files: dict[str, Path]  # by module
    libraries: dict[str, str]


def fingerprint(booster: type, params: dict[str, Any], grid: dict[str, Any]) -> Fingerprint:
    on_cpu = _reach_of_cell(booster, bool(grid), on_gpu=False)
    on_gpu = _reach_of_cell(booster, bool(grid), on_gpu=True)
    named, libraries = inputs([params, grid])
    for package in getattr(booster, "requires", ()):
        libraries |= _versions(package)
    return Fingerprint(
        code=digest(_hashes(on_cpu.files), named),
        gpu_code=digest(_hashes({m: p for m, p in on_gpu.files.items() if m not in on_cpu.files})),
        libraries=dict(sorted((on_cpu.libraries | libraries).items())),
    )


def inputs(params: Any) -> tuple[str, dict[str, str]]:
    """A hash and the libraries of what parameters name: a factory, a file of weights, a zoo."""
    factories = _follow(_factory_modules(params))
    hashes, libraries = [digest(_hashes(factories.files))], dict(factories.libraries)
    for text in _texts(params):
        if text.startswith(("timm/", "torchvision/")):
            libraries |= _versions(text.partition("/")[0])
        elif Path(text).suffix and len(text) < 255 and Path(text).is_file():
            hashes.append(hash_file(Path(text)))
    return digest(sorted(hashes)), libraries


def releases(libraries: dict[str, str]) -> dict[str, str]:
    """Versions as far as they decide whether to train again: 1.16 for 1.16.2."""
    return {name: ".".join(full.split(".")[:2]) for name, full in libraries.items()}


def users_modules(booster: type, params: Any) -> dict[str, Path]:
    """The files, by module, that a booster needs and another machine may not have."""
    files = _reach_of_cell(booster, False, on_gpu=True).files
    files = files | _follow(_factory_modules(params)).files
    return {name: path for name, path in files.items() if imports.package_of(name) not in _OURS}


def forget() -> None:
    """Read the code anew. Otherwise a process keeps to what it first read, as Python does."""
    for cached in _follow, _imported_by, _hash:
        cached.cache_clear()


def _reach_of_cell(booster: type, selects: bool, on_gpu: bool) -> _Reach:
    cell = walk_packages(boostbench.cell.__path__, "boostbench.cell.")
    modules = [found.name for found in cell]
    modules += [f"boostbench.data.{name}" for name in ("dataset", "noise", "splits")]
    modules.append(booster.__module__)
    if selects:
        modules.append(_METRICS)
    if hasattr(booster, "fit_rounds"):
        # A plugin counts by its source even when it is installed, as our own boosters do.
        return _follow(tuple(modules), imports.package_of(booster.__module__), on_gpu)
    return _follow((*modules, "boostzoo.peers.any_classifier"), None, on_gpu)


@cache
def _follow(modules: tuple[str, ...], plugin: str | None = None, on_gpu: bool = True) -> _Reach:
    """Our code and the user's count by their source, and installed libraries by their version."""
    reach, waiting, seen = _Reach({}, {}), list(modules), set()
    while waiting:
        module = waiting.pop()
        package = imports.package_of(module)
        if module in seen or (_is_gpu_code(module) and not on_gpu):
            continue
        seen.add(module)
        if package not in (*_OURS, plugin) and (versions := _versions(package)):
            reach.libraries.update(versions)
            continue
        if package == module == "boostzoo":
            waiting += imports.lazy_names(package).values()
        if package not in _OURS:  # the `__init__.py` of a user's package may hold anything
            waiting += imports.parents_of(module)
        if path := imports.file_of(module):
            reach.files[module] = path
            waiting += [name for name in _imported_by(module, path) if _counts(name, module)]
    return reach


def _counts(imported: str, importer: str) -> bool:
    if _is_within(imported, _COVERED_ELSEWHERE):
        return False
    package = imports.package_of(imported)
    if package in _OURS or imports.package_of(importer) not in _OURS:
        return True
    if package == "torch":  # elsewhere it only finds a GPU, or holds arrays on one
        return _is_within(importer, ["boostzoo.nets"])
    return package in _NUMERICAL


def _is_within(module: str, packages: Iterable[str]) -> bool:
    return any(name in packages for name in [module, *imports.parents_of(module)])


def _is_gpu_code(module: str) -> bool:
    return imports.package_of(module) == "boostzoo" and "cuda" in module.split(".")


@cache
def _imported_by(module: str, path: Path) -> set[str]:
    try:
        return set(imports.imported_by(module, path))
    except SyntaxError as error:
        raise BrokenPlugin(f"{module} cannot be imported: SyntaxError: {error}") from None


def _hashes(files: dict[str, Path]) -> dict[str, str]:
    return {module: _hash(path) for module, path in files.items()}


@cache
def _hash(path: Path) -> str:
    return hash_source([path])


@cache
def _versions(package: str) -> dict[str, str]:
    known = _NUMERICAL | {"torch": "torch"}  # looking through every distribution is slow
    names = [known[package]] if package in known else imports.distributions_of(package)
    return {name: version(name) for name in names}


def _factory_modules(params: Any) -> tuple[str, ...]:
    return tuple(text.partition(":")[0] for text in _texts(params) if _names_a_factory(text))


def _names_a_factory(text: str) -> bool:
    if re.fullmatch(r"[\w.]+:[\w.]+", text):
        with suppress(Exception):
            return callable(resolve_name(text))
    return False


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
