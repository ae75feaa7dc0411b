"""A source to a checked data set. What took time to parse is cached."""

import csv
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from pickle import UnpicklingError
from tarfile import TarError
from typing import Any
from zipfile import BadZipFile

import joblib
import numpy as np
from python_calamine import CalamineError

from boostbench.data import catalogue, download, embedding, generated, limits, open_ml, own_files
from boostbench.data.catalogue import Embedding, Source
from boostbench.data.checked.originals import Originals
from boostbench.data.checked.reading import CheckedFile
from boostbench.data.dataset import Dataset
from boostbench.data.facts import shape_of
from boostbench.data.formats import array_files, cifar, crowds, image_folders, readers
from boostbench.data.version import reading_code
from boostbench.errors import UserError, unknown
from boostbench.files import cache_folder, digest
from boostzoo.frozen.backbone import Backbone
from boostzoo.frozen.weights import NoWeights
from boostzoo.runtime.atomic import atomic

_BAD_FILE = ValueError, TypeError, LookupError, OSError, EOFError, UserError
_BAD_FORMAT = BadZipFile, CalamineError, TarError, UnpicklingError, csv.Error
BAD_DATA = *_BAD_FILE, *_BAD_FORMAT

READERS: dict[str, Callable[..., Any]] = {  # each gives a data set, or its rows and labels
    "table": readers.table,
    "table-and-labels": readers.table_and_labels,
    "libsvm": lambda files: array_files.read(files, ".libsvm"),
    "arff": readers.arff,
    "mnist": readers.mnist,
    "cifar": cifar.read,
    "music": crowds.music,
    "labelme": crowds.labelme,
    "scikit-learn": readers.scikit_learn,
    "images": image_folders.read,
    "file": own_files.read,
    "openml": open_ml.read,
}
GENERATORS: dict[str, Callable[..., Any]] = {
    "hypercube": generated.hypercube,
    "long-servedio": generated.long_servedio,
}


def load(name: str, source: Source | None = None) -> Dataset:
    """By default, from the catalogue."""
    return _load(name, (source or catalogue.entry(name)).model_dump_json())


@lru_cache(maxsize=1)
def _load(name: str, entry: str) -> Dataset:
    source = Source.model_validate_json(entry)
    if source.reader == "parsed":
        return joblib.load(source.local[0], mmap_mode="r")
    if source.checked:
        unchecked = source.model_copy(update={"checked": None, "checked_stamp": ""})
        data = load(name, unchecked)
        return read_checked(source.checked, data, Originals.of(source, data)).added_to(data)
    data = _read(name, source)
    if not (embed := source.embed):
        return data
    origin = digest(_origin(source), embed.backbone, embed.size)
    version = digest(data.hash(), embed.stamp, reading_code())
    X, backbone = _cached(origin, version, lambda: _embed(name, data, embed))
    return replace(data, X=X, images=data.X, backbone=backbone)


def _read(name: str, source: Source) -> Dataset:
    if source.reader in GENERATORS:
        number = int(name.partition(":")[2] or 0)
        return _checked(
            name, source, Dataset.of(*GENERATORS[source.reader](number, **source.options))
        )
    if source.reader not in READERS:
        raise UserError(f"{name}: {unknown('reader', source.reader, READERS | GENERATORS)}")
    fetched = [download.fetch(remote) for remote in source.files]
    if not fetched and not source.local:
        return _parse(name, source, [])
    version = digest(source.stamp, reading_code(), [sha for _, sha in fetched])
    files = source.local or [path for path, _ in fetched]
    return _cached(_origin(source), version, lambda: _parse(name, source, files))


def _origin(source: Source) -> str:
    return digest(source.model_dump(mode="json", exclude={"stamp", "embed"}))


def _cached(origin: str, version: str, make: Callable[[], Any]) -> Any:
    """A new version replaces the earlier one, so the cache does not grow with every edit."""
    path = cache_folder() / "parsed" / f"{origin}-{version}.joblib"
    with suppress(Exception):  # absent or damaged
        return joblib.load(path, mmap_mode="r")  # mapped, so that all workers share one copy
    made = make()
    for old in path.parent.glob(f"{origin}-*"):
        old.unlink(missing_ok=True)
    with atomic(path) as file:
        joblib.dump(made, file)
    return joblib.load(path, mmap_mode="r")


def _embed(name: str, data: Dataset, embed: Embedding) -> tuple[np.ndarray, Backbone]:
    try:
        backbone = Backbone.open(embed.backbone, embed.size, data.X[: data.n_train])
        return embedding.features(backbone, data.X, embed.device), backbone
    except NoWeights as error:
        raise UserError(
            f"{error} Or train on the pixels, with `--embed none` (`embed: none` in params.yaml)."
        ) from None
    except ValueError as error:
        raise UserError(f"{name} could not be embedded: {error}") from None


def read_checked(path: Path, data: Dataset, originals: Originals) -> CheckedFile:
    try:
        return CheckedFile.read(path, data, originals)
    except BAD_DATA as error:
        raise UserError(f"{path.name} could not be read: {str(error).strip()}") from None


def _parse(name: str, source: Source, files: list[Path]) -> Dataset:
    try:
        data = READERS[source.reader](files, **source.options)
        if not isinstance(data, Dataset):
            data = Dataset.of(data[0], data[1])
        if source.shape and source.shape.test and not source.local:
            data = replace(data, n_train=source.shape.train)
        limits.check_classes(len(data.classes))
        if len(data.classes) < 2:
            raise ValueError(f"Every row has the class {data.classes.tolist()[0]!r}.")
        return _checked(name, source, data)
    except BAD_DATA as error:
        # A login page served in place of the data must not stay in the cache for good.
        for remote in source.files:
            download.forget(remote)
        raise UserError(f"{name} could not be read: {str(error).strip()}") from None


def _checked(name: str, source: Source, data: Dataset) -> Dataset:
    if source.shape and shape_of(data) != source.shape and not source.local:
        raise UserError(f"the catalogue gives {name} {source.shape}, but it has {shape_of(data)}.")
    return data
