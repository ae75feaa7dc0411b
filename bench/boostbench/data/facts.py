"""What is worth knowing of a data set once it has been read."""

import math
from typing import Any

import numpy as np

from boostbench.data.catalogue import Shape, Source
from boostbench.data.dataset import Dataset
from boostbench.data.splits import Split
from boostbench.errors import some
from boostbench.files import digest
from boostbench.validation import Model
from boostzoo.data.copies import row_hashes

_RARE = 5  # rows


class Facts(Model):
    """What the later stages know of a data set."""

    hash: str
    credit: str
    shape: Shape
    classes: list[str]
    warnings: list[str]
    notes: list[str] = []  # how a user's data was understood
    image_shape: tuple[int, ...] | None = None
    streamed: bool = False
    standard: bool = True  # the catalogue's data set, whole, so published figures apply
    columns_hash: str = ""  # of how they are read
    private: bool = False  # a user's own, so that nothing from its rows may reach MLflow
    declined: dict[str, str] = {}  # by booster, its reason

    def problem(self) -> Any:
        from boostzoo.base import Problem

        sizes = self.shape.train, self.shape.features, self.shape.classes
        return Problem(*sizes, self.image_shape, self.streamed)


def describe(source: Source, data: Dataset, split: Split | None = None) -> Facts:
    train, test = (split or Split()).rows(data, seed=0)
    shape, warnings, notes = shape_of(data), _warnings(data, train, test), list(data.notes)
    notes += _how_it_is_split(data, len(train) + len(test))
    if data.backbone:
        notes.append(
            f"Images become features through {data.backbone.name}, pretrained and frozen, at "
            f"{data.backbone.size} pixels a side."
        )
    elif data.streamed:
        notes.insert(0, f"Images are read as RGB, {data.X.size} pixels a side.")
    if source.shape and shape_of(data.as_pixels) != source.shape:
        warnings.append("This is not the whole data set, so no published figure applies.")
    if source.local or data.notes or data.backbone:
        counts = zip(data.classes, np.bincount(data.y), strict=True)
        classes = some([f"{name} ({count:,})" for name, count in counts])
        tested = f", {shape.test:,} of them for testing" if data.has_test_rows else ""
        size = (
            f"{len(data.y):,} rows{tested}; {shape.features:,} features; {shape.classes:,} classes"
        )
        notes.insert(0, f"{size}: {classes}.")
    is_whole = shape == source.shape and len(train) + len(test) == len(data.y)
    return Facts(
        hash=data.hash(),
        credit=source.credit,
        shape=shape,
        classes=data.classes.tolist(),
        warnings=warnings,
        notes=notes,
        image_shape=data.X.shape[1:] if data.X.ndim > 2 else None,
        streamed=data.streamed,
        standard=is_whole and not data.backbone,
        private=bool(source.local or source.checked),
        columns_hash=digest(repr(data.columns)),
    )


def shape_of(data: Dataset) -> Shape:
    test, features = len(data.y) - data.n_train, math.prod(data.X.shape[1:])
    return Shape(train=data.n_train, test=test, features=features, classes=len(data.classes))


def _how_it_is_split(data: Dataset, n_used: int) -> list[str]:
    said, inner = [], " of the training rows" if data.has_test_rows else ""
    given = np.arange(len(data.y)) if data.groups is None else data.groups
    n_given, n_joined = len(np.unique(given)), data.splitter.n_groups
    if n_given < len(data.y):
        said.append(
            f"The rows form {n_given:,} groups, and each stays on one side of every split{inner}."
        )
    if n_joined < n_given:
        said.append(
            f"Copies that chance cannot explain stay on one side of every split{inner} with the "
            f"row that they repeat: {n_given - n_joined:,}."
        )
    if data.times is not None and not data.has_test_rows:
        said.append(
            "The test rows are the latest, less any whose group began among the training rows."
        )
    if n_used < len(data.y):
        said.append(f"The first seed's split uses {n_used:,} of the {len(data.y):,} rows.")
    return said


def _warnings(data: Dataset, train: np.ndarray, test: np.ndarray) -> list[str]:
    which = "" if data.has_test_rows else " in the first seed's split"
    hashes, warnings = row_hashes(data.X), []
    if repeats := int(np.isin(hashes[test], hashes[train]).sum()):
        warnings.append(
            f"{repeats:,} of {len(test):,} test rows{which} repeat a training row, which flatters "
            "boosters that memorise."
        )
    if data.groups is not None and (shared := np.isin(data.groups[test], data.groups[train])).any():
        warnings.append(
            f"{shared.sum():,} of {len(test):,} test rows share their id or group with a training "
            "row, which flatters boosters that memorise."
        )
    if data.has_test_rows and len(test) < 500:
        warnings.append(f"With {len(test)} test rows, each is worth {100 / len(test):.2f} points.")
    if unmet := np.setdiff1d(data.y[test], data.y[train]).tolist():
        warnings.append(f"No training row{which} has class {some(data.classes[unmet])}.")
    if len(rare := data.classes[np.bincount(data.y) < _RARE]):
        warnings.append(f"Classes with under {_RARE} rows can hardly be learnt: {some(rare)}.")
    folded = np.char.rstrip(np.char.lower(data.classes), ".")
    if len(alike := data.classes[[(folded == name).sum() > 1 for name in folded]]):
        warnings.append(f"These are spelled nearly alike, yet count as classes: {some(alike)}.")
    return warnings
