"""A compressed file, or an archive of one file."""

import bz2
import gzip
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from boostbench.data import limits
from boostbench.errors import some

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SUFFIXES = (*_OPENERS, ".zip")


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The file itself or, while the context lasts, what it holds."""
    limits.check_file(path)
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        yield path
        return
    with ExitStack() as stack:
        if suffix == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            member = _only_member(archive)
            name, source = PurePosixPath(member).name, stack.enter_context(archive.open(member))
        else:
            name, source = path.stem, stack.enter_context(_OPENERS[suffix](path))
        inner = Path(stack.enter_context(tempfile.TemporaryDirectory()), Path(name).name)
        try:
            with inner.open("wb") as file:
                while part := source.read(1 << 20):
                    limits.within(file.tell() + len(part), limits.MAX_BYTES, "bytes when unpacked")
                    file.write(part)
        except (lzma.LZMAError, zlib.error) as error:
            raise ValueError(f"{path.name} is damaged: {error}") from None
        limits.check_file(inner)
        yield inner


def _only_member(archive: zipfile.ZipFile) -> str:
    files = (member for member in archive.infolist() if not member.is_dir())
    shown = [file for file in files if not PurePosixPath(file.filename).name.startswith(".")]
    if len(shown) != 1:
        names = some(file.filename for file in shown) or "none"
        raise ValueError(f"An archive must hold one file, but this has: {names}. Unpack it.")
    if shown[0].flag_bits & 1:
        raise ValueError("The archive needs a password. Unpack it.")
    return shown[0].filename
