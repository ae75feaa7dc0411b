"""Files from their public hosts, or from a mirror, into the shared cache."""

import os
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import Any

import pooch
from filelock import FileLock

from boostbench.data.catalogue import Remote
from boostbench.errors import UserError
from boostbench.files import cache_folder, write_atomically

# Together these end a hopeless download within a minute.
RETRIES = 2
CONNECT_SECONDS, READ_SECONDS = 4, 15
OPENML_SECONDS = 40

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
        if not (path.exists() and receipt.exists() and receipt.read_text() == _sha256(path)):
            forget(remote)
            if mirror := os.environ.get("BOOSTBENCH_MIRROR"):
                _from_mirror(mirror, remote, path)
            else:
                _from_host(remote, path)
            write_atomically(receipt, _sha256(path))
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
        _download(f"{_root(mirror)}/SHA256SUMS", listing, None, progress=False)
        lines = (line.split(maxsplit=1) for line in listing.read_text("utf-8-sig").splitlines())
        return {Path(line[1].lstrip("*")): line[0] for line in lines if len(line) == 2}


def _root(mirror: str) -> str:
    return mirror.removeprefix("file://").rstrip("/")


def _sha256(path: Path) -> str:
    return pooch.file_hash(str(path))


def _from_host(remote: Remote, path: Path) -> None:
    try:
        url, md5 = remote.url or "", remote.md5
        if remote.openml:
            about = ask_openml(lambda api: api.datasets.get_dataset(remote.openml, False))
            url, md5 = about.url, md5 or about.md5_checksum
        _download(url, path, md5 and f"md5:{md5}")
    except (OSError, ValueError) as error:
        origin = remote.url or f"OpenML data set {remote.openml}"
        advice = USE_A_MIRROR.format(path=remote.path)
        raise UserError(f"Could not download {origin}: {error}\n{advice}") from None


def _from_mirror(mirror: str, remote: Remote, path: Path) -> None:
    try:
        if not (checksum := mirrored().get(Path(remote.path))):
            raise ValueError("its SHA256SUMS does not list that file")
        _download(f"{_root(mirror)}/{remote.path}", path, checksum)
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not get {remote.path} from BOOSTBENCH_MIRROR={mirror}: {error}"
        ) from None


def _download(source: str, path: Path, checksum: str | None, progress: bool = True) -> None:
    """pooch checks the file under a temporary name, and retries."""
    pooch.get_logger().setLevel("WARNING")
    downloader: Any = _copy
    if source.startswith(("http://", "https://")):
        timeout = CONNECT_SECONDS, READ_SECONDS
        downloader = pooch.HTTPDownloader(progress, chunk_size=1 << 16, timeout=timeout)
    if progress:
        print(f"Fetching {path.name}", flush=True)
    store = pooch.Pooch(
        path.parent,
        base_url="",
        registry={path.name: checksum},
        urls={path.name: source},
        retry_if_failed=0 if downloader is _copy else RETRIES,
    )
    store.fetch(path.name, downloader=downloader)


def _copy(source: str, target: str, *_: Any) -> None:
    shutil.copyfile(Path(source).expanduser(), target)


def ask_openml(question: Callable[[Any], Any]) -> Any:
    """Call `question` with OpenML's client. That sets no timeout, hence the thread."""
    import openml

    answer: Future[Any] = Future()

    def ask() -> None:
        try:
            answer.set_result(question(openml))
        except Exception as error:
            answer.set_exception(OSError(error))

    openml.config.set_retry_policy("human", RETRIES + 1)
    Thread(target=ask, daemon=True).start()
    try:
        return answer.result(OPENML_SECONDS)
    except TimeoutError:
        raise OSError(f"no answer in {OPENML_SECONDS} s") from None
