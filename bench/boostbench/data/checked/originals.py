"""A data set's rows as its source holds them, whatever options it was read with."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from boostbench.data.catalogue import Source
from boostbench.data.dataset import Dataset
from boostbench.data.formats import table_files
from boostbench.data.own import Reading
from boostzoo.data.values.cells import to_cells

_ROW_BYTES, _DATA_BYTES = 6, 3  # of a hash


@dataclass(frozen=True)
class Originals:
    cells: pa.Table  # text, with the label among it
    content: np.ndarray | None = None  # by row, what tells images apart

    @classmethod
    def of(cls, source: Source, data: Dataset) -> "Originals":
        if source.reader == "file" and data.columns:
            how = Reading(**source.options)
            files = [_as_text(table_files.read(path, how).columns) for path in source.local]
            return cls(pa.concat_tables(files, promote_options="default"))
        labels = {"label": pa.array(data.classes[data.given])}
        if (pixels := data.as_pixels).X.ndim > 2:
            return cls(_as_text(labels), pixels.content)
        return cls(_as_text(_decoded(data) | labels))

    def frame(self, rows: np.ndarray) -> pd.DataFrame:
        return self.cells.take(rows).to_pandas()

    @cached_property
    def row_hashes(self) -> list[str]:
        """They depend on neither the order of the rows nor that of the columns."""
        columns = [self.cells[name].fill_null("") for name in sorted(self.cells.column_names)]
        lines = pc.binary_join_element_wise(*columns, "\x1f").cast(pa.binary()).to_pylist()
        if self.content is not None:
            lines = [line + row.tobytes() for line, row in zip(lines, self.content, strict=True)]
        return [hashlib.blake2b(line, digest_size=_ROW_BYTES).hexdigest() for line in lines]

    @cached_property
    def hash(self) -> str:
        joined = "".join(sorted(self.row_hashes)).encode()
        return hashlib.blake2b(joined, digest_size=_DATA_BYTES).hexdigest()


def _as_text(columns: dict[str, pa.Array]) -> pa.Table:
    def text(cells: pa.Array) -> pa.Array:
        if pa.types.is_nested(cells.type):  # in a column that the user has dropped
            return pa.array(map(str, cells.to_pylist()), pa.string())
        return pc.utf8_trim_whitespace(to_cells(cells).cast(pa.string()))

    return pa.table({name: text(cells) for name, cells in columns.items()})


def _decoded(data: Dataset) -> dict[str, pa.Array]:
    """The features, with each category's name in place of its number."""
    values = [pa.array(column, from_pandas=True) for column in data.X.T]
    if not data.columns:
        return {str(number): cells for number, cells in enumerate(values, start=1)}
    return {
        column.name: pa.array(map(str, column.categories), pa.string()).take(cells.cast(pa.int64()))
        if column.kind == "category"
        else cells
        for column, cells in zip(data.columns.features, values, strict=True)
    }
