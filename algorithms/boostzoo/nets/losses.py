"""What a network minimises."""

import math
from collections.abc import Callable

import torch
from torch.nn.functional import cross_entropy

from boostzoo.nets.objective import Objective

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # of logits and their rows' numbers
_FAR_ENOUGH = 0.01  # of 1/K: pushing a wrong class's probability below this gains nothing


def loss_of(objective: Objective, device: str, label_smoothing: float) -> Loss:
    y = torch.from_numpy(objective.y).to(device)
    weights, margin_rows, margin_classes = (
        torch.tensor(0 if part is None else part, dtype=torch.float32, device=device)
        for part in objective[1:]
    )

    def loss(logits: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        logits, labels = logits.float(), y[rows]
        own = cross_entropy(logits, labels, reduction="none", label_smoothing=label_smoothing)
        losses = own * weights[rows]
        if objective.margin_rows is not None:
            floor = math.log(_FAR_ENOUGH / logits.shape[1])
            excess = (logits.log_softmax(1) - floor).relu().scatter(1, labels[:, None], 0)
            losses = losses + margin_rows[rows] * (excess * margin_classes).sum(dim=1)
        return losses.mean()

    return loss
