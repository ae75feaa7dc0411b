"""The built-in networks. A factory takes the shape of one input and the number of classes."""

import math
from collections.abc import Callable

from torch import nn

Factory = Callable[[tuple[int, ...], int], nn.Module]


def mlp(shape: tuple[int, ...], n_classes: int) -> nn.Module:
    """Two hidden layers, of 512 and 256 units."""
    return _initialised(
        nn.Flatten(),
        nn.Linear(math.prod(shape), 512),
        nn.ReLU(inplace=True),
        nn.Linear(512, 256),
        nn.ReLU(inplace=True),
        nn.Linear(256, n_classes),
    )


def cnn(shape: tuple[int, ...], n_classes: int) -> nn.Module:
    """Three convolutions, of 16, 32 and 64 channels, for small images."""
    if len(shape) != 3:
        raise ValueError(
            f"The cnn needs images, but each row of X has shape {shape}. Pass X as "
            "(rows, channels, height, width), or use estimator='mlp'."
        )

    def block(before: int, after: int) -> list[nn.Module]:
        convolution = nn.Conv2d(before, after, 3, padding=1, bias=False)
        return [convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]

    side = min(3, *(math.ceil(size / 4) for size in shape[1:]))
    return _initialised(
        *block(shape[0], 16),
        nn.MaxPool2d(2, ceil_mode=True),
        *block(16, 32),
        nn.MaxPool2d(2, ceil_mode=True),
        *block(32, 64),
        nn.AdaptiveAvgPool2d(side),
        nn.Flatten(),
        nn.Linear(64 * side * side, n_classes),
    )


def _initialised(*layers: nn.Module) -> nn.Module:
    for layer in layers[:-1]:
        if isinstance(layer, nn.Linear | nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return nn.Sequential(*layers)


NETWORKS: dict[str, Factory] = {"mlp": mlp, "cnn": cnn}
