"""A trained network, as a member of an ensemble."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from boostzoo.nets.batches import Inputs, in_order
from boostzoo.nets.devices import local_torch_state, on_stream
from boostzoo.nets.placement import GPU_NEEDS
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
        """Some rows at a time, with their probabilities: all at once might not fit in memory."""
        device, done = pick_device("cpu" if self.device == "cpu" else "auto", GPU_NEEDS), 0
        with on_stream(device):
            module = self.module if device == "cpu" else copy.deepcopy(self.module).to(device)
        inputs = in_order(X, device, self.threads)
        while done < len(X):
            with local_torch_state(self.threads, device), on_stream(device), torch.no_grad():
                part = next(inputs).contiguous()
                logits = (module(part) + module(part.flip(3))) / 2 if self.mirror else module(part)
                p = logits.cpu().double().softmax(dim=1).numpy()
            yield slice(done, done + len(p)), p
            done += len(p)

    def predict_proba(self, X: Inputs) -> np.ndarray:
        return np.concatenate([p for _, p in self.parts(X)])

    def add_to(self, scores: np.ndarray, X: Inputs, vote: float) -> None:
        for rows, p in self.parts(X):
            scores[rows] += vote * p
