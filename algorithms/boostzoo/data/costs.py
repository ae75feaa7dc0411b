"""Misclassification costs, in each form that users give them."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def cost_matrix(costs: Any, classes: np.ndarray) -> np.ndarray:
    """The cost of predicting each class (column) for each true class (row).

    `costs` is None for 0/1 costs, a square table in the order of `classes`, or a mapping
    {true label: {predicted label: cost}} of the entries that differ from 0/1 costs.
    """
    matrix = 1 - np.eye(len(classes))
    if hasattr(costs, "columns"):
        costs = costs.to_dict("index")
    if isinstance(costs, Mapping):
        labels = classes.tolist()
        for true, row in costs.items():
            if not isinstance(row, Mapping):
                raise ValueError(f"costs[{true!r}] must map predicted labels to costs.")
            for predicted, cost in row.items():
                for label in (true, predicted):
                    if label not in labels:
                        raise ValueError(f"costs names {label!r}, but the classes are {labels}.")
                matrix[labels.index(true), labels.index(predicted)] = cost
    elif costs is not None:
        matrix = costs
    return check_costs(matrix, (len(classes), len(classes)), "costs")


def check_costs(costs: Any, shape: tuple[int, int], name: str) -> np.ndarray:
    costs = np.asarray(costs, dtype=float)
    if costs.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {costs.shape}.")
    if not np.isfinite(costs).all():
        raise ValueError(f"{name} must be finite numbers.")
    if not np.ptp(costs, axis=1).any():
        raise ValueError(f"{name} are the same for every prediction, so there is nothing to learn.")
    return costs
