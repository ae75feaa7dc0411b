"""Networks from torchvision and timm, new or pretrained."""

from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn.functional import interpolate

from boostzoo.nets.layers import channels
from boostzoo.nets.scaling import Moments, Shape


class Adapted(nn.Module):
    """Gives a network three channels, at the size and on the scale that it expects."""

    gain: torch.Tensor
    offset: torch.Tensor

    def __init__(self, network: nn.Module, shape: Shape, side: int | None) -> None:
        super().__init__()
        if channels(shape, type(network).__name__) not in (1, 3):
            raise ValueError(f"This network takes 1 or 3 channels, not {shape[0]}.")
        self.network, self.side = network, None if shape[1:] == (side, side) else side
        self.register_buffer("gain", torch.ones(3, 1, 1))
        self.register_buffer("offset", torch.zeros(3, 1, 1))

    def rescale(self, ours: Moments, theirs: Moments) -> "Adapted":
        mean, scale, wanted_mean, wanted_scale = (
            torch.tensor(values, dtype=torch.float32).view(-1, 1, 1) for values in (*ours, *theirs)
        )
        self.gain, self.offset = scale / wanted_scale, (mean - wanted_mean) / wanted_scale
        return self

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x * self.gain + self.offset
        if self.side:
            x = interpolate(x, (self.side, self.side), mode="bilinear")
        logits = self.network(x)
        return logits[0] if isinstance(logits, tuple) else logits  # Inception adds side outputs


def torchvision_names() -> list[str]:
    from torchvision import models

    return models.list_models(models)


def from_torchvision(shape: Shape, n_classes: int, name: str) -> nn.Module:
    from torchvision import models

    least = max(models.get_model_weights(name).DEFAULT.meta["min_size"])
    side = least if name.startswith(("vit", "maxvit")) or min(shape[-2:]) < least else None
    return Adapted(models.get_model(name, num_classes=n_classes), shape, side)


def from_timm(shape: Shape, n_classes: int, name: str) -> nn.Module:
    import timm

    network = timm.create_model(name, num_classes=n_classes)
    about: Any = network.pretrained_cfg
    return Adapted(network, shape, about["input_size"][-1] if about["fixed_input_size"] else None)


def check_pretrained(source: str) -> None:
    library, _, name = source.partition("/")
    if library == "torchvision":
        torchvision_weights(name)
    elif library == "timm":
        check_timm(name)
    elif not Path(source).is_file():
        raise ValueError(
            f"pretrained: there is no file {source}. Other forms are "
            "torchvision/resnet50.IMAGENET1K_V1 and timm/resnet18.a1_in1k."
        )


def check_timm(name: str) -> None:
    import timm

    if not timm.is_model(name):
        raise ValueError(f"timm has no network {name!r}.")


def published(source: str, shape: Shape, ours: Moments) -> nn.Module | None:
    """The library's network with the weights that `source` names, or None if it names a file."""
    library, _, name = source.partition("/")
    if library == "torchvision":
        from torchvision import models

        weights = torchvision_weights(name)
        network = models.get_model(name.partition(".")[0], weights=weights)
        about = weights.transforms()
        return Adapted(network, shape, about.crop_size[0]).rescale(ours, (about.mean, about.std))
    if library == "timm":
        import timm

        network = timm.create_model(name, pretrained=True)
        config: Any = network.pretrained_cfg
        theirs = config["mean"], config["std"]
        return Adapted(network, shape, config["input_size"][-1]).rescale(ours, theirs)
    return None


def torchvision_weights(name: str) -> Any:
    from torchvision import models

    network, _, tag = name.partition(".")
    known = models.get_model_weights(network).__members__
    if tag not in known:
        choices = ", ".join(f"torchvision/{network}.{tag}" for tag in known)
        raise ValueError(f"The name must include the weights. Choose from: {choices}.")
    return known[tag]
