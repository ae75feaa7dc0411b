"""Excel's and OpenDocument's workbooks."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from boostbench.data import limits
from boostbench.data.formats.header import TOP_ROWS, find_header, header_row
from boostbench.data.formats.sheet import Sheet
from boostbench.data.own import Reading
from boostbench.errors import unknown
from boostzoo.data.values.cells import GAPS, to_cells


def read(path: Path, how: Reading, landmarks: Collection[str]) -> Iterator[Sheet]:
    with pd.ExcelFile(path, engine="calamine") as book:
        if how.sheet and how.sheet not in book.sheet_names:
            raise ValueError(unknown("sheet", how.sheet, book.sheet_names))
        wanted = [how.sheet] if how.sheet else None
        sheets = pd.read_excel(book, wanted, header=None, dtype=object, na_filter=False)
    tops = {
        name: rows.head(TOP_ROWS).astype(str).to_numpy().tolist() for name, rows in sheets.items()
    }
    holders = [name for name, top in tops.items() if header_row(top, how, landmarks) is not None]
    if len(holders) > 1 and landmarks:
        raise ValueError(f"The sheets {', '.join(holders)} could all be meant. Give --sheet.")
    chosen, start, names = find_header(tops, how, landmarks)
    body = sheets[chosen].to_numpy()[start:]
    limits.check_table(*body.shape)
    columns = {name: _cells(values, how) for name, values in zip(names, body.T, strict=True)}
    yield Sheet(columns, np.arange(len(body)) + start + 1)


def _cells(values: Any, how: Reading) -> pa.Array:
    """Numbers and dates keep their type if the only text among them marks gaps."""
    texts = [value.strip() for value in values if isinstance(value, str)]
    if len(texts) < len(values) and set(texts) <= {*GAPS, *how.missing}:
        values = [None if isinstance(value, str) else value for value in values]
    return to_cells(pd.Series(values, dtype=object), how.decimal or ".")
