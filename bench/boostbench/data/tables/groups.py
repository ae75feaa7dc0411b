"""Which rows belong together, by their ids and groups."""

import numpy as np
import pandas as pd

from boostbench.data.formats.sheet import Sheet
from boostbench.data.own import Reading
from boostzoo.data.folds import group_numbers, join_groups
from boostzoo.data.values import cells


def joined(sheets: list[Sheet], names: list[str], how: Reading) -> np.ndarray | None:
    """A number for each row, shared by rows that any of the columns links. None if none does."""
    if not names:
        return None
    n_rows, groupings = sum(map(len, sheets)), []
    for name in names:
        texts = np.concatenate([spellings(sheet, name, how) for sheet in sheets])
        groupings.append(group_numbers(texts))
    numbers = pd.factorize(join_groups(groupings))[0]  # in the order of their first rows
    return numbers if numbers.max() + 1 < n_rows else None


def spellings(sheet: Sheet, name: str, how: Reading) -> np.ndarray:
    """Each row's id as it is written, zeros and all, or None."""
    if name not in sheet.columns:
        return np.full(len(sheet), None)
    positions, found = cells.distinct_values(sheet.columns[name])
    gaps = {*cells.GAPS, *how.missing}
    texts = [None if text in gaps else text for text in map(cells.spelled, found)]
    return np.array([*texts, None], object)[positions]
