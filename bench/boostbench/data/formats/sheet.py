"""A table as its file holds it, before anything is decided about it."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

CELLS_AT_ONCE = 1 << 20  # where a file is read in batches


@dataclass(frozen=True)
class Sheet:
    # Text, unless the format has types. A column declared as categories is dictionary-encoded.
    columns: dict[str, pa.Array | pa.ChunkedArray]
    rows: np.ndarray  # the number by which a user finds each row
    separator: str | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def joined(cls, batches: list["Sheet"]) -> "Sheet":
        """Of consecutive rows of one file."""
        columns = {
            name: pa.chunked_array([batch.columns[name] for batch in batches])
            for name in batches[0].columns
        }
        rows = np.concatenate([batch.rows for batch in batches])
        notes = tuple(note for batch in batches for note in batch.notes)
        return cls(columns, rows, batches[0].separator, notes)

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
