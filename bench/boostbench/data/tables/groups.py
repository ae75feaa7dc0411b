"""Which rows belong together, by their ids and groups."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from boostbench.data.formats.sheet import Sheet
from boostbench.data.own import Reading
from boostzoo.data.values import cells


def joined(sheets: list[Sheet], names: list[str], how: Reading) -> np.ndarray | None:
    """A number for each row, shared by rows that any of the columns links. None if none does."""
    if not names:
        return None
    n_rows, links = sum(map(len, sheets)), []
    for name in names:
        texts = np.concatenate([spellings(sheet, name, how) for sheet in sheets])
        codes = pd.factorize(texts)[0]
        rows = np.flatnonzero(codes >= 0)
        firsts = rows[np.unique(codes[rows], return_index=True)[1]]
        links.append([rows, firsts[codes[rows]]])
    ends = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(n_rows, n_rows))
    n_groups, numbers = connected_components(graph, directed=False)
    return numbers if n_groups < n_rows else None


def spellings(sheet: Sheet, name: str, how: Reading) -> np.ndarray:
    """Each row's id as it is written, zeros and all, or None."""
    if name not in sheet.columns:
        return np.full(len(sheet), None)
    positions, found = cells.distinct_values(sheet.columns[name])
    gaps = {*cells.GAPS, *how.missing}
    texts = [None if text in gaps else text for text in map(cells.spelled, found)]
    return np.array([*texts, None], object)[positions]
