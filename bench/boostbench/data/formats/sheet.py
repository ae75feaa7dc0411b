"""A table as its file holds it, before anything is decided about it."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa


@dataclass(frozen=True)
class Sheet:
    # Text, unless the format has types. A column declared as categories is dictionary-encoded.
    columns: dict[str, pa.Array | pa.ChunkedArray]
    rows: np.ndarray  # the number by which a user finds each row
    separator: str | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def without(self, positions: np.ndarray) -> "Sheet":
        if not len(positions):
            return self
        kept = np.delete(np.arange(len(self)), positions)
        indices = pa.array(kept)
        for name, column in self.columns.items():  # in place, so as never to hold the table twice
            self.columns[name] = column.take(indices)
        return replace(self, rows=self.rows[kept])
