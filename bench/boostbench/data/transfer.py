"""Copying one file from a folder or over HTTP, where it can go on after a stall."""

import shutil
import time
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path

from boostbench.files import hash_file

# Together these end a hopeless download within a minute.
TRIES = 3  # in a row that get no further
CONNECT_SECONDS, READ_SECONDS, PAUSE_SECONDS = 4, 15, 1
_CHUNK_BYTES = 1 << 16


def copy(
    source: str, target: Path, checksums: dict[str, str] | None = None, quiet: bool = False
) -> None:
    """`target` appears only when whole, and when it has the checksums, which are by algorithm."""
    if not quiet:
        print(f"Fetching {target.name}", flush=True)
    part = _Part(target)
    if not source.startswith(("http://", "https://")):
        part.discard()
        shutil.copyfile(Path(source).expanduser(), part.path)
        return part.finish(checksums or {})
    failures, furthest = 0, part.kept()
    while True:
        try:
            _download(source, part, quiet)
            return part.finish(checksums or {})
        except (OSError, ValueError):
            if not part.kept():
                part.discard()
            failures = 0 if part.kept() > furthest else failures + 1
            furthest = max(furthest, part.kept())
            if failures == TRIES:
                raise
            time.sleep(PAUSE_SECONDS * failures)


def is_served(url: str) -> bool:
    import requests

    with requests.get(url, stream=True, timeout=(CONNECT_SECONDS, READ_SECONDS)) as response:
        return response.ok


class _Part:
    """What has come so far, and the server's name for that version of the file."""

    def __init__(self, target: Path) -> None:
        self.target = target
        self.path = target.with_name(f"{target.name}.part")
        self.version = target.with_name(f"{target.name}.version.part")

    def kept(self) -> int:
        """The bytes to go on from. With no version, they could be joined to another file's."""
        return self.path.stat().st_size if self.path.exists() and self.version.exists() else 0

    def discard(self) -> None:
        self.version.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)

    def finish(self, checksums: dict[str, str]) -> None:
        for algorithm, expected in checksums.items():
            if (found := hash_file(self.path, algorithm)) != expected.lower():
                self.discard()
                raise ValueError(f"its {algorithm.upper()} hash is {found}, not {expected}")
        self.version.unlink(missing_ok=True)
        self.path.replace(self.target)


def _download(url: str, part: _Part, quiet: bool) -> None:
    import requests  # slow to import, and most runs find their files in the cache
    from tqdm import tqdm

    headers = {}
    if kept := part.kept():
        headers = {"Range": f"bytes={kept}-", "If-Range": part.version.read_text()}
        headers["Accept-Encoding"] = "identity"
    timeout = CONNECT_SECONDS, READ_SECONDS
    with requests.get(url, headers=headers, stream=True, timeout=timeout) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            part.discard()
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            part.discard()
            if version := _version(response.headers):
                part.version.write_text(version)
        start, length = part.kept(), response.headers.get("Content-Length")
        total = start + int(length) if length else None
        with (
            part.path.open("ab") as file,
            tqdm(total=total, initial=start, unit="B", unit_scale=True, disable=quiet) as bar,
        ):
            for chunk in response.iter_content(_CHUNK_BYTES):
                bar.update(file.write(chunk))


def _version(headers: Mapping[str, str]) -> str | None:
    """What `If-Range` may be given. Ranges of a compressed answer would not match our bytes."""
    if "Content-Encoding" in headers:
        return None
    tag = headers.get("ETag", "")
    return tag if tag.startswith('"') else headers.get("Last-Modified")
