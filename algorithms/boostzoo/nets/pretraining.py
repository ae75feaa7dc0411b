"""Starting a round from weights that were trained elsewhere."""

import torch
from torch import nn

from boostzoo.nets.layers import Factory
from boostzoo.nets.model_zoos import Adapted, published
from boostzoo.nets.scaling import IMAGENET, Moments, Shape

FINE_TUNING_RATE = 0.1  # of the learning rate; the whole of it would undo the pretraining


def load(source: str, factory: Factory, shape: Shape, n_classes: int, ours: Moments) -> nn.Module:
    """The network as published or, from a file, the factory's with those weights."""
    if (module := published(source, shape, ours)) is not None:
        return module
    try:
        state = torch.load(source, map_location="cpu", weights_only=True)
        head = _head_name(_unwrapped(factory(shape, n_classes)))
        module = factory(shape, len(state[f"{head}.weight"]))
        _unwrapped(module).load_state_dict(state)
    except Exception as error:
        said = str(error).partition("\n")[0]
        raise ValueError(f"{source} is not a state_dict of this round's network: {said}") from error
    return module.rescale(ours, IMAGENET) if isinstance(module, Adapted) else module


def check_head(module: nn.Module, n_classes: int) -> None:
    if (outputs := _n_outputs(module)) != n_classes:
        raise ValueError(
            f"The pretrained network has {outputs:,} classes and the data {n_classes:,}, "
            "so it cannot be used as it is. Set fine_tune to true."
        )


def fit_head(module: nn.Module, n_classes: int) -> None:
    """Give the network a new last layer, if its own is for another number of classes."""
    if _n_outputs(module) == n_classes:
        return
    name = _head_name(module)
    old = module.get_submodule(name)
    if isinstance(old, nn.Conv2d):
        module.set_submodule(name, nn.Conv2d(old.in_channels, n_classes, 1))
    elif isinstance(old, nn.Linear):
        module.set_submodule(name, nn.Linear(old.in_features, n_classes))


def _unwrapped(module: nn.Module) -> nn.Module:
    return module.network if isinstance(module, Adapted) else module


def _n_outputs(module: nn.Module) -> int:
    return len(module.get_parameter(f"{_head_name(module)}.weight"))


def _head_name(module: nn.Module) -> str:
    return [name for name, m in module.named_modules() if isinstance(m, nn.Linear | nn.Conv2d)][-1]
