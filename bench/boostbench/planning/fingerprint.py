"""What a cell's result depends on besides its settings and data: code and libraries."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from boostbench.files import digest

_LIBRARIES = {"sklearn": "scikit-learn"} | {n: n for n in ("numba", "numpy", "scipy", "torch")}
_SUITE = [f"cell/{name}.py" for name in ("fit", "rounds", "scoring", "selection")]
_SUITE += ["data/dataset.py", "data/noise.py", "data/splits.py"]


def fingerprint(booster: type, params: Any) -> tuple[str, dict[str, str]]:
    """A hash of the code that trains and scores a booster, and its libraries' versions."""
    code, libraries = _follow(
        "boostzoo.peers.any_classifier" * (not hasattr(booster, "fit_rounds")), booster.__module__
    )
    named, more = inputs(params)
    optional = {
        k: v for module in getattr(booster, "requires", ()) for k, v in _versions(module).items()
    }
    return digest(code, named), dict(sorted((libraries | more | optional).items()))


def inputs(params: Any) -> tuple[str, dict[str, str]]:
    """The same for what parameters name: a factory's module, a file of weights, a library."""
    hashes = []
    libraries: dict[str, str] = {}
    for text in _texts(params):
        if re.fullmatch(r"[\w.]+:[\w.]+", text) and _imports_cleanly(text):
            code, more = _follow(text.partition(":")[0])
            hashes.append(code)
            libraries |= more
        elif text.startswith(("timm/", "torchvision/")):
            libraries |= _versions(text.partition("/")[0])
        elif Path(text).suffix and len(text) < 255 and Path(text).is_file():
            with Path(text).open("rb") as file:
                hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(sorted(hashes)), libraries


def _imports_cleanly(name: str) -> bool:
    with suppress(Exception):
        return callable(resolve_name(name))
    return False


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


@cache
def _follow(*modules: str) -> tuple[str, dict[str, str]]:
    """Imports are followed in the source, so editing one booster leaves the others' results
    alone, and nothing slow is imported to find out."""
    own = {"boostzoo", modules[-1].partition(".")[0]}
    sources = {name: (Path(__file__).parents[1] / name).read_text("utf-8") for name in _SUITE}
    libraries: dict[str, str] = {}
    waiting = [(module, True) for module in ("boostzoo.data.folds", *modules) if module]
    while waiting:
        module, ours = waiting.pop()
        top = module.partition(".")[0]
        if top in own and top not in _LIBRARIES:
            if module not in sources and (path := _source_file(module)):
                sources[module] = text = path.read_text("utf-8")
                found = _imports(text, module, path.stem == "__init__", own)
                waiting += [(name, top == "boostzoo") for name in found]
        elif top in _LIBRARIES or not (ours or top in {"boostbench", *sys.stdlib_module_names}):
            libraries |= _versions(top)
    return digest(sources), libraries


@cache
def _versions(module: str) -> dict[str, str]:
    names = [_LIBRARIES[module]] if module in _LIBRARIES else _distributions().get(module, [])
    return {name: version(name) for name in names}


_distributions = cache(packages_distributions)


def _source_file(module: str) -> Path | None:
    top, *rest = module.split(".")
    if not hasattr(sys.modules[top], "__path__"):
        return None if rest else Path(sys.modules[top].__file__ or "")
    stem = Path(next(iter(sys.modules[top].__path__)), *rest)
    # A stub is where a package that loads lazily lists its imports.
    choices = [stem / "__init__.pyi", stem / "__init__.py", stem.with_suffix(".py")]
    return next(filter(Path.is_file, choices), None)


def _imports(source: str, module: str, is_package: bool, own: set[str]) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = module.split(".") + [""] * is_package
            base = ".".join(filter(None, [*parents[: -node.level], node.module]))
            for alias in node.names:
                name = f"{base}.{alias.name}"
                yield name if base.partition(".")[0] in own and _source_file(name) else base
