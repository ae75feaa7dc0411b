"""What a cell's result depends on besides its settings and data: code and libraries."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

from boostbench.files import digest

_LIBRARIES = {"sklearn": "scikit-learn"} | {n: n for n in ("numba", "numpy", "scipy", "torch")}
_SUITE = ("run/fit.py", "run/rounds.py", "run/selection.py", "data/dataset.py", "data/noise.py")


@cache
def fingerprint(booster: type) -> tuple[str, dict[str, str]]:
    """A hash of the code that trains and scores this booster, and its libraries' versions.

    Imports are followed in the source, so editing one booster leaves the others' results alone,
    and nothing slow is imported to find out.
    """
    own = {"boostzoo", booster.__module__.partition(".")[0]}
    sources = {name: (Path(__file__).parent / name).read_text("utf-8") for name in _SUITE}
    libraries, waiting = set(), [booster.__module__]
    while waiting:
        module = waiting.pop()
        top = module.partition(".")[0]
        if top in _LIBRARIES:
            libraries.add(_LIBRARIES[top])
        elif top in own and module not in sources and (path := _source_file(module)):
            sources[module] = path.read_text("utf-8")
            waiting += _imports(sources[module], module, path.name == "__init__.py", own)
    return digest(sources), {name: version(name) for name in sorted(libraries)}


def _source_file(module: str) -> Path | None:
    top, *rest = module.split(".")
    top_file = Path(sys.modules[top].__file__ or "")
    if not rest:
        return top_file
    stem = top_file.parent.joinpath(*rest)
    return next(filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"]), None)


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
