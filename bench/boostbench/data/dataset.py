"""A parsed data set."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from boostbench.files import digest
from boostzoo.data.columns import Columns, Table
from boostzoo.data.folds import Splitter
from boostzoo.frozen.backbone import Backbone, Embedded

UNCHECKED = -1


@dataclass(frozen=True)
class Layout:
    """How the training file was laid out. A model reads later files by it."""

    header: tuple[str, ...] = ()  # every column, whatever its role
    separator: str | None = None
    first_index: int = 1  # of the features in LIBSVM's format


@dataclass(frozen=True)
class Dataset:
    X: Any  # (rows, features), or images (rows, channels, height, width), or their files
    y: np.ndarray  # positions in `classes`
    classes: np.ndarray  # as text
    n_train: int  # rows from here on are the fixed test rows, if there are any
    n_held_out: int = 0  # the last training rows, which networks are to measure errors on
    folds: np.ndarray | None = None  # each row's fold, where the source prescribes them
    columns: Columns | None = None  # how a table's features were encoded, and their kinds
    groups: np.ndarray | None = None  # a number for each row; equal ones stay together in a split
    times: np.ndarray | None = None  # a number for each row; the latest rows are the test rows
    # (rows, votes): the classes that people gave each row, or -1, where `y` holds the true ones
    votes: np.ndarray | None = None
    places: np.ndarray | None = None  # where a user finds each row: its number or its file
    id_name: str | None = None  # the column by which a user knows the rows
    ids: Any = None  # its text, as an Arrow array
    checked: np.ndarray | None = None  # each row's true class, or UNCHECKED
    chances: np.ndarray | None = None  # that each checked row had of being checked
    notes: tuple[str, ...] = ()  # how the source was understood
    images: Any = None  # where `X` holds features that were computed from them
    backbone: Backbone | None = None  # what computed those features
    layout: Layout = Layout()

    @classmethod
    def of(cls, X: Any, labels: Any, n_train: int | None = None, **more: Any) -> "Dataset":
        classes, y = np.unique(labels, return_inverse=True)
        return cls(X, y, classes.astype(str), len(y) if n_train is None else n_train, **more)

    @property
    def has_test_rows(self) -> bool:
        return self.n_train < len(self.y)

    @property
    def streamed(self) -> bool:
        return not isinstance(self.X, np.ndarray)

    @property
    def given(self) -> np.ndarray:
        """The labels as they came: each row's first vote, where `y` holds the true ones."""
        if self.votes is None:
            return self.y
        first = self.votes[np.arange(len(self.y)), (self.votes >= 0).argmax(axis=1)]
        return np.where(first >= 0, first, self.y)

    @property
    def content(self) -> np.ndarray:
        """What tells the rows apart: their values, or the hashes of their files."""
        return self.X.records["hash"] if self.streamed else self.X

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter(self.X, self.y, self.groups)

    @property
    def as_pixels(self) -> "Dataset":
        """The data set before any embedding."""
        return replace(self, X=self.images, images=None, backbone=None) if self.backbone else self

    def hash(self) -> str:
        if self.backbone:  # features are rounded by the hardware, and results outlast a machine
            return digest(self.as_pixels.hash(), self.backbone.recipe)
        described = self.X.shape, self.X.dtype.str, self.classes.tolist(), self.n_train
        kinds = self.columns.n_categories if self.columns else None
        order = None if self.times is None else np.unique(self.times, return_inverse=True)[1]
        hashed = hashlib.sha256(repr(described).encode())
        hashed.update(np.ascontiguousarray(self.content).data)
        parts = self.y, self.folds, self.n_held_out or None, kinds, self.groups, order, self.votes
        for numbers in parts:
            hashed.update(b"|" if numbers is None else np.array(numbers, "<i8").tobytes())
        if self.checked is not None:
            hashed.update(np.array([self.checked, self.chances], "<f8").tobytes())
        return hashed.hexdigest()[:20]

    def place_of(self, row: int) -> int | str:
        """Where a user finds a row: its number, as their file counts, or its image's name."""
        place = row + 1 if self.places is None else self.places[row]
        return place.decode(errors="replace") if isinstance(place, bytes) else int(place)

    def rows(self, chosen: np.ndarray) -> Any:
        """As a booster takes them: a table's rows come with the kinds of their columns."""
        if self.backbone:
            return Embedded(self.X[chosen], self.backbone)
        return Table(self.X[chosen], self.columns) if self.columns else self.X[chosen]
