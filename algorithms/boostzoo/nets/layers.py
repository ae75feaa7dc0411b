"""Pieces that the built-in networks share."""

from collections.abc import Callable

from torch import nn

from boostzoo.nets.scaling import Shape

Factory = Callable[[Shape, int], nn.Module]  # from the shape of one input and the class count


def channels(shape: Shape, network: str) -> int:
    if len(shape) != 3:
        raise ValueError(
            f"The {network} needs images, but each row of X has shape {shape}. Pass X as "
            "(rows, channels, height, width), or use estimator='mlp'."
        )
    return shape[0]


def convolution(before: int, after: int, size: int = 3, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(before, after, size, stride, padding=size // 2, bias=False)


def normalised(width: int) -> list[nn.Module]:
    return [nn.BatchNorm2d(width), nn.ReLU(inplace=True)]


def head(width: int, n_classes: int, side: int = 1) -> list[nn.Module]:
    return [nn.AdaptiveAvgPool2d(side), nn.Flatten(), nn.Linear(width * side * side, n_classes)]


def initialised(*layers: nn.Module) -> nn.Module:
    """He's initialisation for all but the last layer."""
    for layer in nn.Sequential(*layers[:-1]).modules():
        if isinstance(layer, nn.Linear | nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return nn.Sequential(*layers)
