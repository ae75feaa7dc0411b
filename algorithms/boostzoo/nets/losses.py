"""What a network minimises."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # of logits and their rows' numbers
_FAR_ENOUGH = 0.01  # of 1/K: pushing a wrong class's probability below this gains nothing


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

    def on(self, device: str, label_smoothing: float) -> Loss:
        y = torch.from_numpy(self.y).to(device)
        weights, margin_rows, margin_classes = (
            torch.tensor(0 if part is None else part, dtype=torch.float32, device=device)
            for part in self[1:]
        )

        def loss(logits: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
            logits, labels = logits.float(), y[rows]
            own = cross_entropy(logits, labels, reduction="none", label_smoothing=label_smoothing)
            losses = own * weights[rows]
            if self.margin_rows is not None:
                floor = math.log(_FAR_ENOUGH / logits.shape[1])
                excess = (logits.log_softmax(1) - floor).relu().scatter(1, labels[:, None], 0)
                losses = losses + margin_rows[rows] * (excess * margin_classes).sum(dim=1)
            return losses.mean()

        return loss
