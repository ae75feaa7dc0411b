"""Parquet files."""

from pathlib import Path

import numpy as np
from pyarrow.parquet import ParquetFile

from boostbench.data import limits
from boostbench.data.formats.sheet import Sheet
from boostbench.data.own import Reading


def read(path: Path, how: Reading) -> Sheet:
    with ParquetFile(path) as file:
        limits.check_table(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    columns = dict(zip(table.column_names, table.columns, strict=True))
    for about in (table.schema.pandas_metadata or {}).get("columns", []):
        name = about.get("field_name")
        if name in columns and about["name"] is None:  # a frame's unnamed index
            del columns[name]
        elif name in columns and about["pandas_type"] == "categorical":
            columns[name] = columns[name].dictionary_encode()  # Parquet restores only text ones
    return Sheet(columns, np.arange(len(table)) + 1)
