"""A network's probabilities, some rows at a time: all at once might not fit in memory."""

import copy
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from boostzoo.nets.batches import Inputs, in_order
from boostzoo.nets.devices import local_torch_state, on_stream


def predict_in_parts(
    module: nn.Module, X: Inputs, device: str, threads: int, mirror: bool = False
) -> Iterator[tuple[slice, np.ndarray]]:
    """`module` stays on the CPU. With `mirror`, logits are averaged with the mirror image's."""
    if device != "cpu":
        with on_stream(device):
            module = copy.deepcopy(module).to(device)
    inputs, done = in_order(X, device, threads), 0
    while done < len(X):
        with local_torch_state(threads, device), on_stream(device), torch.no_grad():
            part = next(inputs).contiguous()
            logits = (module(part) + module(part.flip(3))) / 2 if mirror else module(part)
            p = logits.cpu().double().softmax(dim=1).numpy()
        yield slice(done, done + len(p)), p
        done += len(p)
