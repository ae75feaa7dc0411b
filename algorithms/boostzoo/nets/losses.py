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

    That term weighs class l in row i by `rival_rows[i] * rival_classes[l]`.
    """

    y: np.ndarray
    weights: np.ndarray  # with a mean of 1
    rival_rows: np.ndarray | None = None
    rival_classes: np.ndarray | None = None

    def on(self, device: str, label_smoothing: float) -> Loss:
        y = torch.from_numpy(self.y).to(device)
        weights, rival_rows, rival_classes = (
            torch.tensor(0 if part is None else part, dtype=torch.float32, device=device)
            for part in self[1:]
        )

        def loss(logits: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
            logits, labels = logits.float(), y[rows]
            own = cross_entropy(logits, labels, reduction="none", label_smoothing=label_smoothing)
            losses = own * weights[rows]
            if self.rival_rows is not None:
                floor = math.log(_FAR_ENOUGH / logits.shape[1])
                excess = (logits.log_softmax(1) - floor).relu().scatter(1, labels[:, None], 0)
                losses = losses + rival_rows[rows] * (excess * rival_classes).sum(dim=1)
            return losses.mean()

        return loss
