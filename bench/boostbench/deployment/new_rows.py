"""The rows to predict, from a file or folder of any kind, some at a time."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from boostbench.data import embedding
from boostbench.data.formats import array_files, image_folders, packed, table_files
from boostbench.data.formats.header import find_column, folded
from boostbench.data.formats.sheet import Sheet
from boostbench.data.own import Reading
from boostbench.deployment.encoding import RowEncoder
from boostbench.deployment.model import FittedModel
from boostbench.errors import some
from boostzoo.data.images import ImageFiles
from boostzoo.data.values import cells


class Batch(NamedTuple):
    X: Any  # as the booster takes it
    rows: np.ndarray  # where a user finds each: its number, or its image's name
    ids: pa.Array | None = None


class NewRows:
    """`options` are the reading options given for `path`. `notes` fills as it is read."""

    def __init__(self, model: FittedModel, path: Path, options: dict[str, Any]) -> None:
        self.model, self.path, self.options = model, path, options
        self.encoder = RowEncoder(model, options)
        self.notes = self.encoder.notes
        self.id_name = options.get("id", model.card.id)

    def __iter__(self) -> Iterator[Batch]:
        if self.path.is_dir() or self.path.suffix.lower() in image_folders.SUFFIXES:
            yield self._images()
            return
        with packed.unpacked(self.path) as file:
            kind = array_files.kind_of(file)
            yield from self._arrays(file, kind) if kind else self._table(file)

    def _images(self) -> Batch:
        """They stay on disk, and so do their features."""
        if self.model.card.takes != "images":
            raise ValueError("The model was not fitted to image files.")
        folder = self.path if self.path.is_dir() else self.path.parent
        paths = list(image_folders.images_under(folder)) if folder == self.path else [self.path]
        if not paths:
            raise ValueError("It holds no images.")
        X: Any = scanned(paths, self.model)
        if backbone := self.model.booster.backbone_:
            X = embedding.features(backbone, X)
        names = [os.fsencode(path.relative_to(folder)).decode(errors="replace") for path in paths]
        return Batch(X, np.array(names))

    def _arrays(self, file: Path, kind: str) -> Iterator[Batch]:
        card, booster = self.model.card, self.model.booster
        if card.takes == "table":
            raise ValueError("It holds arrays, but the model finds its columns by their names.")
        n_features, first_index = booster.n_features_in_, card.layout.first_index
        for X, rows in array_files.unlabelled(file, kind, n_features, first_index):
            if card.takes == "images" and X.ndim == 2:
                raise ValueError("It holds no images.")
            yield Batch(embedding.features(booster.backbone_, X) if booster.backbone_ else X, rows)

    def _table(self, file: Path) -> Iterator[Batch]:
        card = self.model.card
        if not card.columns:
            raise ValueError("It is not a folder or an array of images, as the model needs.")
        how = Reading.model_validate(card.reading | self.options | {"target": None})
        for sheet in table_files.batches(file, how, list(card.columns)):
            self.notes += sheet.notes
            sheet = self._respelled(sheet) if how.header else self._with_header(sheet)
            ids = self._ids(sheet)
            yield Batch(self.encoder.encode(self._features(sheet)), sheet.rows, ids)

    def _respelled(self, sheet: Sheet) -> Sheet:
        """`Customer Id` stands for the training file's `customer_id`, if that is absent."""
        known = dict.fromkeys(self.model.card.layout.header)
        absent = {folded(name): name for name in known if name not in sheet.columns}
        names = [
            name if name in known else absent.pop(folded(name), name) for name in sheet.columns
        ]
        return replace(sheet, columns=dict(zip(names, sheet.columns.values(), strict=True)))

    def _with_header(self, sheet: Sheet) -> Sheet:
        """The columns stand as they did in training, with or without the target."""
        card = self.model.card
        names = list(card.layout.header or card.columns)
        if len(sheet.columns) == len(names) - 1 and card.layout.header and "target" in card.reading:
            names.remove(find_column(card.reading["target"], names))
        if len(sheet.columns) != len(names):
            raise ValueError(
                f"It has {len(sheet.columns):,} columns. With no header, it must have the "
                f"{len(names):,} of the training file in their order, or all but the target."
            )
        return replace(sheet, columns=dict(zip(names, sheet.columns.values(), strict=True)))

    def _features(self, sheet: Sheet) -> Sheet:
        names = self.model.card.columns
        if missing := [repr(name) for name in names if name not in sheet.columns]:
            given = some(sheet.columns, 40)
            raise ValueError(f"It has no column {some(missing)}. It has: {given}.")
        return replace(sheet, columns={name: sheet.columns[name] for name in names})

    def _ids(self, sheet: Sheet) -> pa.Array | None:
        if not self.id_name:
            return None
        try:
            return _as_written(sheet.columns[find_column(self.id_name, sheet.columns)])
        except ValueError:
            if "id" in self.options:
                raise
        self.notes.append(f"There is no column {self.id_name!r}, so the rows have no id.")
        self.id_name = None
        return None


def _as_written(ids: pa.Array) -> pa.Array:
    """As text, zeros and all."""
    if cells.is_text(ids := cells.to_cells(ids)):
        return ids
    positions, found = cells.distinct_values(ids)
    texts = pa.array(map(cells.spelled, found), pa.string())
    return texts.take(pa.array(positions, mask=positions < 0))


def scanned(paths: list[Path], model: FittedModel) -> ImageFiles:
    shape = model.booster.image_shape_
    return ImageFiles.scan(paths, shape[-1] if shape else None)
