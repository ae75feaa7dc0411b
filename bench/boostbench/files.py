"""Where things are kept, and how they are written."""

import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """Shared by all of a user's workspaces."""
    return Path(os.environ.get("BOOSTBENCH_CACHE") or user_cache_path("boostbench"))


def shipped(name: str) -> Path:
    """A workspace file as released: inside a wheel, or at the top of a checkout."""
    package = Path(__file__).parent
    return (
        package / "workspace" if (package / "workspace").is_dir() else package.parents[1]
    ) / name


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the whole new one, even after a crash or on a full disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def digest(*parts: Any) -> str:
    """A short hash of JSON-like values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]
