"""Where things are kept, and how they are written."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from boostzoo.runtime.atomic import atomic


def cache_folder() -> Path:
    """Shared by all of a user's workspaces."""
    return Path(os.environ.get("BOOSTBENCH_CACHE") or user_cache_path("boostbench"))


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


def digest(*parts: Any) -> str:
    """A short hash of JSON-like values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]
