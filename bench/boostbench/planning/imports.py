"""Where modules are and what they import, read from their source so that none has to be run."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from importlib.machinery import all_suffixes
from importlib.metadata import distribution, packages_distributions
from importlib.util import find_spec
from pathlib import Path

_distributions = cache(packages_distributions)


def package_of(module: str) -> str:
    return module.partition(".")[0]


def parents_of(module: str) -> list[str]:
    parts = module.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts))]


def file_of(module: str) -> Path | None:
    """None if there is no such module, or if it is a folder with no `__init__.py`."""
    for root in _roots(package_of(module)):
        stem = root.joinpath(*module.split("."))
        for name in stem / "__init__", stem:
            for suffix in all_suffixes():
                if (path := Path(f"{name}{suffix}")).is_file():
                    return path
    return None


def place_of(module: str, path: Path) -> str:
    """Where a module's file lies, from a folder of the import path."""
    depth = len(module.split(".")) + (path.stem == "__init__")
    return "/".join(path.parts[-depth:])


def distributions_of(package: str) -> list[str]:
    """The installed releases that provide a package. A user's own code has none."""
    if not any(any(root.glob("*.dist-info")) for root in _roots(package)):
        return []
    return [name for name in _distributions().get(package, []) if not _from_a_folder(name)]


def imported_by(module: str, path: Path) -> Iterator[str]:
    """Every import in a file, those inside functions too. Some names may not be modules."""
    if path.suffix not in (".py", ".pyi"):
        return
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        match node:
            case ast.Import(names=aliases):
                for alias in aliases:
                    yield alias.name
                    if not alias.asname:  # `import a.b` gives the use of all that `a` holds
                        yield package_of(alias.name)
            case ast.ImportFrom(names=aliases):
                origin = _origin(node, module, path)
                yield from (_provider(origin, alias.name) for alias in aliases)
            case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]):
                if ast.unparse(function).endswith(("import_module", "__import__")):
                    yield name


def lazy_names(package: str) -> dict[str, str]:
    """The module of each name that a package loads on first use, as its stub lists them."""
    path = file_of(package)
    if not path or not (stub := path.with_name(f"{path.stem}.pyi")).is_file():
        return {}
    return {
        alias.asname or alias.name: _origin(node, package, stub)
        for node in ast.parse(stub.read_bytes(), stub).body
        if isinstance(node, ast.ImportFrom) and node.level and node.module
        for alias in node.names
    }


def _provider(origin: str, name: str) -> str:
    """The module that `from origin import name` takes the name from."""
    if package_of(origin) == "boostzoo" and name in (lazy := lazy_names(origin)):
        return lazy[name]
    return f"{origin}.{name}" if file_of(f"{origin}.{name}") else origin


def _origin(node: ast.ImportFrom, module: str, path: Path) -> str:
    if not node.level:
        return node.module or ""
    parts = [*module.split("."), "__init__"] if path.stem == "__init__" else module.split(".")
    return ".".join(filter(None, [*parts[: -node.level], node.module]))


def _roots(package: str) -> list[Path]:
    """The folders that hold a top-level package or module."""
    if not package or package in sys.stdlib_module_names:
        return []
    try:
        spec = find_spec(package)
    except ValueError:  # a module made in memory, such as a notebook's `__main__`
        return []
    if not spec:
        return []
    places = spec.submodule_search_locations or ([spec.origin] if spec.origin else [])
    return [Path(place).parent for place in places]


def _from_a_folder(name: str) -> bool:
    """After `pip install .`, the code can change while the version stays."""
    return '"dir_info"' in (distribution(name).read_text("direct_url.json") or "")
