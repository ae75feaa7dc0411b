"""The copy of a study that `dvc push` and `dvc pull` carry.

DVC replaces a folder that it caches with the version in `dvc.lock`, which would delete whatever was
trained since. So it gets a copy, `shared/`, which can add to the store but never take from it.
"""

import filecmp
from pathlib import Path

from boostbench.files import write_atomically
from boostbench.results.record import RECORD, Record
from boostbench.results.store import read

SHARED = "shared"
_SEEN = ".shared.json"  # the record that was last shared from this folder, or taken into it


def share(folder: Path, target: Path) -> None:
    """Make `target/shared/` hold the current study of the store in `folder`, and nothing else."""
    cells, shared = folder / "cells", target / SHARED
    results = [cells / file for _, file in Record.read(cells / RECORD).results]
    files = [path for result in results for path in _files_of(result)]
    for path in files:
        _copy(path, shared / path.name)
    _copy(cells / RECORD, shared / RECORD)
    _copy(cells / RECORD, target / _SEEN)
    wanted = {RECORD, *(path.name for path in files)}
    for path in shared.iterdir():
        if path.name not in wanted:
            path.unlink()


def adopt(folder: Path) -> int:
    """Add the results of a pulled study to the store, and say how many were new."""
    if not _was_pulled(folder):
        return 0
    cells, shared, count = folder / "cells", folder / SHARED, 0
    for result in shared.glob("*-*.json"):
        ours = cells / result.name
        if not (ours.exists() and read(ours)):
            count += 1
            for path in _files_of(result):
                _copy(path, cells / path.name)
    # A pull that was cut short may yet bring the rest.
    if all((cells / file).exists() for _, file in Record.read(shared / RECORD).results):
        _copy(shared / RECORD, cells / RECORD)
        _copy(shared / RECORD, folder / _SEEN)
    return count


def latest_store(folder: Path) -> Path:
    """Of a study's folder, the store or the copy, whichever changed last."""
    only_copy = (folder / SHARED / RECORD).exists() and not (folder / "cells").is_dir()
    return folder / (SHARED if only_copy or _was_pulled(folder) else "cells")


def _was_pulled(folder: Path) -> bool:
    record, seen = folder / SHARED / RECORD, folder / _SEEN
    return record.exists() and not (seen.exists() and seen.read_bytes() == record.read_bytes())


def _files_of(result: Path) -> list[Path]:
    """The JSON comes last, since it vouches for the predictions."""
    return [path for path in (result.with_suffix(".npz"), result) if path.exists()]


def _copy(source: Path, target: Path) -> None:
    if not (target.exists() and filecmp.cmp(source, target)):
        write_atomically(target, source.read_bytes())
