"""What is worth knowing of a data set once it has been read."""

import math
from typing import Any

import numpy as np

from boostbench.data.catalogue import Shape, Source
from boostbench.data.dataset import Dataset
from boostbench.data.splits import Split
from boostbench.errors import some
from boostbench.validation import Model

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
    declined: dict[str, str] = {}  # by booster, its reason

    def problem(self) -> Any:
        from boostzoo.base import Problem

        sizes = self.shape.train, self.shape.features, self.shape.classes
        return Problem(*sizes, self.image_shape, self.streamed)


def describe(source: Source, data: Dataset) -> Facts:
    shape, warnings, notes = shape_of(data), _warnings(data), list(data.notes)
    if source.shape and shape != source.shape:
        warnings.append("This is not the whole data set, so no published figure applies.")
    if source.local or notes:
        counts = zip(data.classes, np.bincount(data.y), strict=True)
        classes = some([f"{name} ({count:,})" for name, count in counts])
        test = f", {shape.test:,} of them for testing" * data.has_test_rows
        size = f"{len(data.y):,} rows{test}; {shape.features:,} features; {shape.classes:,} classes"
        notes.insert(0, f"{size}: {classes}.")
    return Facts(
        hash=data.hash(),
        credit=source.credit,
        shape=shape,
        classes=data.classes.tolist(),
        warnings=warnings,
        notes=notes,
        image_shape=data.X.shape[1:] if data.X.ndim > 2 else None,
        streamed=data.streamed,
        standard=shape == source.shape,
    )


def shape_of(data: Dataset) -> Shape:
    test, features = len(data.y) - data.n_train, math.prod(data.X.shape[1:])
    return Shape(train=data.n_train, test=test, features=features, classes=len(data.classes))


def _warnings(data: Dataset) -> list[str]:
    train, test = Split().rows(data, seed=0)
    which = "" if data.has_test_rows else " in the first seed's split"
    hashes = np.fromiter((hash(row.tobytes()) for row in np.asarray(data.content)), int)
    warnings = []
    if repeats := int(np.isin(hashes[test], hashes[train]).sum()):
        warnings.append(
            f"{repeats:,} of {len(test):,} test rows{which} repeat a training row, which flatters "
            "boosters that memorise."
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
