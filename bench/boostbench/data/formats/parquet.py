"""Parquet files."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from boostbench.data import limits
from boostbench.data.formats.sheet import CELLS_AT_ONCE, Sheet
from boostbench.data.own import Reading

_BUFFER = 1 << 16  # bytes for each column; with none, a whole group of rows is read at once


def read(path: Path, how: Reading, landmarks: Collection[str]) -> Iterator[Sheet]:
    with ParquetFile(path, buffer_size=_BUFFER) as file:
        limits.check_table(file.metadata.num_rows, file.metadata.num_columns)
        described = (file.schema_arrow.pandas_metadata or {}).get("columns", [])
        done = 0
        for batch in file.iter_batches(CELLS_AT_ONCE // max(1, file.metadata.num_columns) + 1):
            yield Sheet(_columns(batch, described), np.arange(len(batch)) + done + 1)
            done += len(batch)


def _columns(batch: pa.RecordBatch, described: list[dict[str, str]]) -> dict[str, pa.Array]:
    """`described` is what pandas says of the columns, if it wrote the file."""
    columns = {
        name: cells.cast(pa.string()) if pa.types.is_large_string(cells.type) else cells
        for name, cells in zip(batch.column_names, batch.columns, strict=True)
    }
    for about in described:
        name = about.get("field_name", "")
        if name in columns and about["name"] is None:  # a frame's unnamed index
            del columns[name]
        elif name in columns and about["pandas_type"] == "categorical":
            columns[name] = columns[name].dictionary_encode()  # Parquet restores only text ones
    return columns
