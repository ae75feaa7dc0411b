"""A catalogue name to a checked data set."""

import io
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from boostbench.data import catalogue, download, generated, readers
from boostbench.data.catalogue import Source
from boostbench.data.dataset import Dataset
from boostbench.data.facts import shape_of
from boostbench.files import cache_folder, digest, write_atomically
from boostbench.problems import UserError, unknown

READERS: dict[str, Callable[..., Any]] = {
    "table": readers.table,
    "table-and-labels": readers.table_and_labels,
    "libsvm": readers.libsvm,
    "arff": readers.arff,
    "mnist": readers.mnist,
    "scikit-learn": readers.scikit_learn,
}
GENERATORS: dict[str, Callable[..., Any]] = {
    "hypercube": generated.hypercube,
    "long-servedio": generated.long_servedio,
}


def load(name: str) -> Dataset:
    return _load(name, catalogue.entry(name).model_dump_json())


@lru_cache(maxsize=1)
def _load(name: str, entry: str) -> Dataset:
    source = Source.model_validate_json(entry)
    if source.reader in GENERATORS:
        number = int(name.partition(":")[2] or 0)
        return _checked(name, source, *GENERATORS[source.reader](number, **source.options))
    if source.reader not in READERS:
        raise UserError(f"{name}: {unknown('reader', source.reader, READERS | GENERATORS)}")
    fetched = [download.fetch(remote) for remote in source.files]
    if not fetched:
        return _parse(name, source, [])
    code = [Path(file).read_text("utf-8") for file in (__file__, readers.__file__)]
    parsed = cache_folder() / "parsed" / f"{digest(entry, code, [sha for _, sha in fetched])}.npz"
    try:
        with parsed.open("rb") as file, np.load(file) as arrays:
            return Dataset(arrays["X"], arrays["y"], arrays["classes"], int(arrays["n_train"]))
    except (OSError, BadZipFile, EOFError):
        data, buffer = _parse(name, source, [path for path, _ in fetched]), io.BytesIO()
        np.savez(buffer, **vars(data))
        write_atomically(parsed, buffer.getvalue())
        return data


def _parse(name: str, source: Source, files: list[Path]) -> Dataset:
    try:
        X, y = READERS[source.reader](files, **source.options)
        fixed = source.shape if source.has_test_rows else None
        return _checked(name, source, X, y, fixed.train if fixed else len(y))
    except (ValueError, TypeError, OSError, UserError) as error:
        # A login page served in place of the data must not stay in the cache for good.
        for remote in source.files:
            download.forget(remote)
        raise UserError(f"{name} could not be read: {error}") from None


def _checked(name: str, source: Source, X: np.ndarray, y: np.ndarray, n_train: int) -> Dataset:
    classes, y = np.unique(y, return_inverse=True)
    data = Dataset(X, y, classes.astype(str), n_train)
    if source.shape and shape_of(data) != source.shape:
        raise UserError(f"the catalogue gives {name} {source.shape}, but it has {shape_of(data)}.")
    return data
