"""The one way to hash source code, for every cache that must notice an edit."""

import ast
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# These say how code was spelled, or follow from the rest of the tree.
_SPELLING = {"ctx", "kind", "type_comment", "type_ignores"}


def hash_source(paths: Iterable[Path]) -> str:
    """A short hash of files, wherever they are kept and in whatever order they are given.

    Python counts by its syntax tree, so comments, docstrings and formatting make no difference.
    Any other file counts by its bytes.
    """
    hashes = sorted(f"{path.name} {_hash_file(path)}" for path in paths)
    return hashlib.sha256("\n".join(hashes).encode()).hexdigest()[:20]


def _hash_file(path: Path) -> str:
    content = path.read_bytes()
    if path.suffix in (".py", ".pyi"):
        content = _outline(ast.parse(content, path)).encode()
    return hashlib.sha256(content).hexdigest()


def _outline(node: Any) -> str:
    """Unlike `ast.dump`, this omits empty fields, which each release of Python adds more of."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.AST):
        fields = [
            f"{name}={text}"
            for name, value in ast.iter_fields(node)
            if name not in _SPELLING and (text := _outline(value)) not in ("[]", "")
        ]
        return f"{type(node).__name__}({','.join(fields)})"
    if isinstance(node, list):
        items = node
        if node and isinstance(node[0], ast.stmt):
            items = [statement for statement in node if not _does_nothing(statement)]
        return f"[{','.join(_outline(item) or '-' for item in items)}]"
    return "" if node is None else ascii(node)


def _does_nothing(statement: ast.stmt) -> bool:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_docstring or isinstance(statement, ast.Pass)
