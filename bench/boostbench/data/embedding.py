"""Images to a backbone's features, through a cache that holds each image's under its content."""

import hashlib
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
from tqdm import tqdm

from boostbench.files import cache_folder, digest
from boostzoo.data.images import ImageFiles
from boostzoo.frozen import pixels
from boostzoo.frozen.backbone import Backbone

_WAIT_SECONDS = 600  # for another process that is writing
_QUIET_SECONDS = 2  # before progress is shown
_SECONDS_A_LOG_LINE = 15


def features(backbone: Backbone, images: Any, device: str = "auto") -> np.ndarray:
    """A row for each image, mapped from a temporary file so that their number takes no memory.

    Every batch is stored as it ends, so an interrupted call loses one batch at most.
    """
    images = pixels.checked(images)
    keys = _keys(images, backbone.levels)
    with _opened(backbone) as store, tempfile.TemporaryFile(dir=cache_folder()) as file:
        distinct = np.sort(np.unique(keys, return_index=True)[1])
        missing = distinct[[not _find(store, keys[row]) for row in distinct]]
        if len(missing):
            _add(store, keys[missing], backbone.batches(images, device, rows=missing), len(keys))
        file.writelines(_find(store, key) for key in keys)
        file.flush()
        return np.memmap(file, "<f4", "r", shape=(len(keys), backbone.n_features))


def _keys(images: pixels.Images, levels: pixels.Levels) -> np.ndarray:
    """A hash of each image's content, and of whatever else decides how it is read."""
    keys = np.empty(len(images), "V16")
    for row in range(len(images)):
        if isinstance(images, ImageFiles):
            record = images.records[row]
            bits = (levels.bits or images.bits) if record["brightest"] else None
            content = f"{record['hash']} {record['length']} {bits}".encode()
        else:
            image = pixels.as_bytes(images[row], levels)
            content = f"{image.shape}".encode() + image.tobytes()
        keys[row] = hashlib.sha256(content).digest()[:16]
    return keys


@contextmanager
def _opened(backbone: Backbone) -> Iterator[sqlite3.Connection]:
    path = cache_folder() / "features" / f"{digest(*backbone.recipe)}.sqlite"
    path.parent.mkdir(exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS features (image BLOB PRIMARY KEY, row BLOB)")
            yield store
    except sqlite3.DatabaseError as error:
        raise OSError(
            f"The cache of features, {path}, cannot be used: {error}. If it is damaged, delete it."
        ) from None


def _find(store: sqlite3.Connection, key: np.void) -> bytes:
    found = store.execute("SELECT row FROM features WHERE image = ?", [key.tobytes()]).fetchone()
    return found[0] if found else b""


def _add(
    store: sqlite3.Connection, keys: np.ndarray, batches: Iterator[np.ndarray], n_images: int
) -> None:
    waiting = map(np.void.tobytes, keys)
    with tqdm(
        desc="Embedding",
        total=n_images,
        initial=n_images - len(keys),
        unit=" images",
        delay=_QUIET_SECONDS,
        mininterval=0.2 if sys.stderr.isatty() else _SECONDS_A_LOG_LINE,
    ) as progress:
        for batch in batches:
            rows = [(next(waiting), row.astype("<f4").tobytes()) for row in batch]
            with store:
                store.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", rows)
            progress.update(len(batch))
