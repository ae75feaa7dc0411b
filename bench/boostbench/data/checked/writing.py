"""The rows to check, as a table for a person to fill in."""

import numpy as np
import pandas as pd

from boostbench.data.checked.lines import (
    CHANCE,
    COLUMNS,
    PART,
    ROW,
    ROW_HASH,
    TRUE_LABEL,
    Line,
    Stamp,
)
from boostbench.data.checked.originals import Originals
from boostbench.data.dataset import Dataset
from boostbench.spreadsheet import free_name


def sample(
    data: Dataset, originals: Originals, drawn: dict[int, float], answered: list[Line]
) -> pd.DataFrame:
    """The rows `drawn`, with their chances, above the lines that earlier rounds have `answered`.

    The new rows are shuffled, so that whoever stops half way has still checked a fair sample.
    """
    rows = np.random.default_rng(0).permutation(list(drawn)).tolist()
    number = 1 + max((line.round for line in answered), default=0)
    stamps = [Stamp(originals.row_hashes[row], originals.hash, number, len(rows)) for row in rows]
    stamps += [line.stamp for line in answered]
    positions = np.array([*rows, *(line.position for line in answered)], int)
    chances = [*(drawn[row] for row in rows), *(line.chance for line in answered)]

    values = originals.frame(positions).drop(columns=data.id_name or [])
    values = values.rename(columns=lambda name: free_name(name, COLUMNS))
    ours = {
        CHANCE: ["" if chance is None else f"{chance:.6g}" for chance in chances],
        ROW_HASH: list(map(str, stamps)),
        TRUE_LABEL: [""] * len(rows) + [str(data.classes[line.true]) for line in answered],
    }
    return pd.concat([naming(data, positions, COLUMNS), values, pd.DataFrame(ours)], axis=1)


def naming(data: Dataset, rows: np.ndarray, ours: tuple[str, ...]) -> pd.DataFrame:
    """The columns by which a user finds `rows`, for a table whose other columns are `ours`."""
    named = pd.DataFrame({ROW: [data.place_of(row) for row in rows]})
    if data.has_test_rows:  # each file numbers its own rows
        named[PART] = np.where(rows < data.n_train, "train", "test")
    if data.id_name:
        named[free_name(data.id_name, (ROW, PART, *ours))] = data.ids.take(rows).to_pandas()
    return named
