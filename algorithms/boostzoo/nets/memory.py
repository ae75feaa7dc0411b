"""Keeping training within a GPU's memory."""

import math

import torch
from torch import nn

from boostzoo.nets.scaling import Shape
from boostzoo.runtime import hardware

_SHARE = 0.25  # of the free memory, for the rows and again for a batch: four fits may share a card
_PROBE_ROWS = 2
_LEAST_MICRO_BATCH = 2  # batch normalisation needs more than one row


def budget(device: str) -> float:
    """The bytes that one fit may spend on its rows, or on a batch's activations."""
    return math.inf if device == "cpu" else _SHARE * hardware.free_memory()


def micro_batches(module: nn.Module, shape: Shape, batch_size: int, device: str) -> int:
    """In how many parts a batch must pass through `module`, which is still on the CPU."""
    if (room := budget(device)) == math.inf:
        return 1
    half_precision = batch_size * activation_bytes(module, shape) / 2
    return max(1, min(math.ceil(half_precision / room), batch_size // _LEAST_MICRO_BATCH))


def activation_bytes(module: nn.Module, shape: Shape) -> int:
    """What autograd keeps of one row until the backward pass, in single precision."""
    sizes: dict[int, int] = {}

    def note(tensor: torch.Tensor) -> torch.Tensor:
        storage = tensor.untyped_storage()
        sizes[storage.data_ptr()] = storage.nbytes()
        return tensor.detach()  # the tensor itself would refer to its graph, and never be freed

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        module.eval()(torch.zeros(_PROBE_ROWS, *shape))
    for parameter in module.parameters():
        sizes.pop(parameter.untyped_storage().data_ptr(), None)
    return sum(sizes.values()) // _PROBE_ROWS
