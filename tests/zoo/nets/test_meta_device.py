"""The real training step on torch's meta device, whose tensors have shapes and no values.

A CUDA graph can hold neither a read-back nor a tensor of the host's. On this device the first is an
error by itself, and `OnlyOnTheDevice` makes one of the second.
"""

from importlib import import_module

import numpy as np
import pytest
import torch
from torch.nn.utils import clip_grad
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from boostzoo.nets import memory
from boostzoo.nets.networks import NETWORKS, factory
from boostzoo.nets.objective import Objective
from boostzoo.nets.recipe import Recipe
from boostzoo.nets.trainer import Trainer

SHAPE, Y = (3, 8, 8), np.arange(8) % 4
HARD = Objective.weighted(Y, np.ones(8))
OBJECTIVES = {
    "hard": HARD,
    "soft": Objective.weighted(np.eye(4, dtype=np.float32)[Y], np.ones(8)),
    "margin": HARD.with_margins(np.full(4, 1 / 4), np.full(8, 1 / 8)),
}


class OnlyOnTheDevice(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operations = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name = operation.overloadpacket.__name__
        self.operations.add(name)
        for operand in tree_leaves((args, kwargs)):
            # A kernel takes a single number from the host as an argument, with no copy.
            if isinstance(operand, torch.Tensor) and not operand.is_meta and operand.ndim:
                raise RuntimeError(f"{name} was given a tensor of the host's")
        if name == "_fused_sgd_":  # it works in place, and has no kernel for this device
            return None
        return operation(*args, **kwargs or {})


@pytest.fixture(autouse=True)
def meta_as_a_card(monkeypatch):
    """torch has no fused optimiser, foreach kernels or autocast on this device's list."""
    monkeypatch.setattr(clip_grad, "_device_has_foreach_support", lambda device: True)
    sgd = import_module("torch.optim.sgd")
    monkeypatch.setattr(sgd, "_device_dtype_check_for_fused", lambda parameter: None)
    monkeypatch.setattr(torch, "autocast", lambda *given, **options: torch.enable_grad())
    monkeypatch.setattr(memory, "budget", lambda device: np.inf)


def operations_of_a_step(module, objective=HARD):
    recipe = Recipe(1, 8, 0.1, label_smoothing=0.1, mixed_precision=False)
    X = np.zeros((8, *SHAPE), np.float32)
    step = Trainer(module, X, objective, recipe, 0, device="meta", threads=1).make_step()
    batch = torch.from_numpy(X).to("meta"), torch.arange(8, device="meta")
    with OnlyOnTheDevice() as watch:
        step(*batch)
    return watch.operations


@pytest.mark.parametrize("network", [*NETWORKS, "resnet18"])
def test_every_graphed_network_steps_with_no_help_from_the_host(network):
    assert "_fused_sgd_" in operations_of_a_step(factory(network)(SHAPE, 4))


@pytest.mark.parametrize("name", OBJECTIVES)
def test_so_does_every_loss_and_a_batch_in_parts(name, monkeypatch):
    monkeypatch.setattr(memory, "micro_batches", lambda *given: 2)
    assert "_fused_sgd_" in operations_of_a_step(factory("mlp")(SHAPE, 4), OBJECTIVES[name])


@pytest.mark.parametrize(
    ("slip", "said"),
    [
        (lambda X: X / X.abs().max().item(), "cannot be called on meta"),
        (lambda X: X.cpu().to(X.device), "Cannot copy out of meta"),
        (lambda X: X[:, torch.tensor([2, 1, 0])], "the host's"),
        (lambda X: X + torch.ones(8).to(X.device), "the host's"),
    ],
    ids=["number read back", "tensor read back", "index on the host", "copy from the host"],
)
def test_a_slip_inside_the_step_is_caught(slip, said):
    module = factory("mlp")(SHAPE, 4)
    module.register_forward_pre_hook(lambda _, given: slip(given[0]))
    with pytest.raises(RuntimeError, match=said):
        operations_of_a_step(module)
