"""Where things are kept, and how they are written."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from boostbench.errors import UserError
from boostzoo.runtime.atomic import atomic


def cache_folder() -> Path:
    """Shared by all of a user's workspaces."""
    folder = Path(os.environ.get("BOOSTBENCH_CACHE") or user_cache_path("boostbench"))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not (os.access(folder, os.W_OK) and folder.is_dir()):
        raise UserError(
            f"The cache folder, {folder}, cannot be written to. "
            "Set BOOSTBENCH_CACHE to a folder that can."
        )
    return folder


def shipped(name: str) -> Path:
    """A workspace file as released: inside a wheel, or at the top of a checkout."""
    package = Path(__file__).parent
    return (
        package / "workspace" if (package / "workspace").is_dir() else package.parents[1]
    ) / name


def workspace() -> Path:
    """The working folder or, in a temporary copy made by `dvc exp run --temp`, the real one."""
    temporary = "/.dvc/tmp/exps/" in Path.cwd().as_posix()
    return Path(os.environ.get("DVC_ROOT", "") if temporary else "").absolute()


def write_atomically(path: Path, content: str | bytes) -> None:
    with atomic(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def hash_file(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def digest(*parts: Any) -> str:
    """A short hash of JSON-like values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]
