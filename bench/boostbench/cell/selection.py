"""Choosing parameters from a grid, on validation rows taken from the training rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler

from boostbench.planning.config import Selection
from boostzoo.data.folds import Splitter

_FOLDS = 4
_ENOUGH_ROWS = 2000  # validation rows; a small set needs every fold, and a large one only one


def candidates(grid: dict[str, list[Any]], budget: Selection, seed: int) -> list[dict[str, Any]]:
    if len(ParameterGrid(grid)) <= budget.candidates:
        return list(ParameterGrid(grid))
    return list(ParameterSampler(grid, budget.candidates, random_state=seed))


def validation_splits(
    splitter: Splitter, budget: Selection, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows to fit and rows to score, the same for every booster and candidate."""
    rows = np.sort(np.random.default_rng([seed, 3]).permutation(len(splitter.y))[: budget.rows])
    fold_of = splitter.folds(_FOLDS, seed)[rows]
    for fold in np.unique(fold_of):
        yield rows[fold_of != fold], rows[fold_of == fold]
        if (fold_of <= fold).sum() >= _ENOUGH_ROWS:
            return
