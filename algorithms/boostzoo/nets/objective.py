"""What a network is to learn of each row. `losses` turns it into a function for torch."""

from typing import NamedTuple

import numpy as np


class Objective(NamedTuple):
    """Weighted cross-entropy. The margin adds the log probability of each wrong class.

    That term weighs class l in row i by `margin_rows[i] * margin_classes[l]`.
    """

    y: np.ndarray  # each row's class or, with no margin, its probability of each in float32
    weights: np.ndarray  # with a mean of 1
    margin_rows: np.ndarray | None = None
    margin_classes: np.ndarray | None = None

    @classmethod
    def weighted(cls, y: np.ndarray, weights: np.ndarray) -> "Objective":
        return cls(y, (weights / weights.mean()).astype(np.float32))

    def with_margins(self, class_weights: np.ndarray, row_shares: np.ndarray) -> "Objective":
        """Add, for each class, the mean log probability that the other classes' rows give it."""
        others = 1 - np.bincount(self.y, row_shares)
        return self._replace(
            margin_rows=(row_shares * len(self.y)).astype(np.float32),
            margin_classes=(class_weights / others).astype(np.float32),
        )
