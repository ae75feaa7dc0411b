"""Files from their public hosts, or from a mirror, into the shared cache."""

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import Any

from filelock import FileLock

from boostbench.data import transfer
from boostbench.data.catalogue import Remote
from boostbench.errors import UserError
from boostbench.files import cache_folder, hash_file, write_atomically

OPENML_SECONDS = 40  # for what OpenML says of a file. The file itself may take any time.

USE_A_MIRROR = (
    "With no access to the internet, set BOOSTBENCH_MIRROR to a folder or URL that holds "
    "{path} and a SHA256SUMS file listing it (see docs/data.md)."
)


def fetch(remote: Remote) -> tuple[Path, str]:
    """The file in the cache, and its SHA-256. A damaged copy is fetched again."""
    path = cached(remote.path)
    receipt = path.with_name(path.name + ".sha256")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(path.name + ".lock")):
        if not (path.exists() and receipt.exists() and receipt.read_text() == hash_file(path)):
            forget(remote)
            if mirror := os.environ.get("BOOSTBENCH_MIRROR"):
                _from_mirror(mirror, remote, path)
            else:
                _from_host(remote, path)
            write_atomically(receipt, hash_file(path))
        return path, receipt.read_text()


def cached(path: str) -> Path:
    return cache_folder() / "downloads" / path


def forget(remote: Remote) -> None:
    cached(remote.path).unlink(missing_ok=True)


def mirrored() -> dict[Path, str]:
    """The mirror's files, if there is a mirror, with their SHA-256."""
    if not (mirror := os.environ.get("BOOSTBENCH_MIRROR")):
        return {}
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder) / "SHA256SUMS"
        transfer.copy(f"{_root(mirror)}/SHA256SUMS", listing, quiet=True)
        lines = (line.split(maxsplit=1) for line in listing.read_text("utf-8-sig").splitlines())
        return {Path(line[1].lstrip("*")): line[0] for line in lines if len(line) == 2}


def _root(mirror: str) -> str:
    return mirror.removeprefix("file://").rstrip("/")


def _from_host(remote: Remote, path: Path) -> None:
    try:
        url, md5 = remote.url or "", remote.md5
        if remote.openml:
            about = describe_openml(remote.openml)
            if path.suffix == ".parquet":  # OpenML gives no checksum for these
                url = _parquet_url(about)
            else:
                url, md5 = about.url, md5 or about.md5_checksum
        transfer.copy(url, path, {"md5": md5} if md5 else None)
    except (OSError, ValueError) as error:
        origin = remote.url or f"OpenML data set {remote.openml}"
        advice = USE_A_MIRROR.format(path=remote.path)
        raise UserError(f"Could not download {origin}: {error}\n{advice}") from None


def _from_mirror(mirror: str, remote: Remote, path: Path) -> None:
    try:
        if not (checksum := mirrored().get(Path(remote.path))):
            raise ValueError("its SHA256SUMS does not list that file")
        transfer.copy(f"{_root(mirror)}/{remote.path}", path, {"sha256": checksum})
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not get {remote.path} from BOOSTBENCH_MIRROR={mirror}: {error}"
        ) from None


def openml_has_only_parquet(number: int) -> bool:
    """Whether a data set's ARFF file, which is the one with a checksum, has gone."""
    about = describe_openml(number)
    return bool(_parquet_url(about)) and not (about.url and transfer.is_served(about.url))


def describe_openml(number: int) -> Any:
    return ask_openml(lambda api: api.datasets.get_dataset(number, download_data=False))


def _parquet_url(about: Any) -> str:
    # The client's own download of it has no timeout, and it has no public name for the address.
    return getattr(about, "_parquet_url", None) or ""


def ask_openml(question: Callable[[Any], Any]) -> Any:
    """Call `question` with OpenML's client. That sets no timeout, hence the thread."""
    import openml

    answer: Future[Any] = Future()

    def ask() -> None:
        try:
            answer.set_result(question(openml))
        except Exception as error:
            answer.set_exception(OSError(error))

    openml.config.set_retry_policy("human", transfer.TRIES)
    Thread(target=ask, daemon=True).start()
    try:
        return answer.result(OPENML_SECONDS)
    except TimeoutError:
        raise OSError(f"no answer in {OPENML_SECONDS} s") from None
