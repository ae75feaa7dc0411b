"""A trained network, as a member of an ensemble."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from torch import nn

from boostzoo.nets.batches import Inputs
from boostzoo.nets.placement import GPU_NEEDS
from boostzoo.nets.predicting import predict_in_parts
from boostzoo.runtime.hardware import pick_device


@dataclass(frozen=True)
class Network:
    """It rests on the CPU, so that it loads on any machine."""

    module: nn.Module
    losses: list[float]  # the mean of each epoch
    mirror: bool  # average each image's logits with its mirror image's
    device: str  # where it would like to run
    threads: int
    kept_epoch: int | None = None  # whose weights these are, from 1

    def parts(self, X: Inputs) -> Iterator[tuple[slice, np.ndarray]]:
        """Some rows at a time, with their probabilities."""
        device = pick_device("cpu" if self.device == "cpu" else "auto", GPU_NEEDS)
        return predict_in_parts(self.module, X, device, self.threads, self.mirror)

    def predict_proba(self, X: Inputs) -> np.ndarray:
        return np.concatenate([p for _, p in self.parts(X)])

    def add_to(self, scores: np.ndarray, X: Inputs, vote: float) -> None:
        for rows, p in self.parts(X):
            scores[rows] += vote * p
