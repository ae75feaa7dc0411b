"""The default networks, small enough for a CPU."""

import math

from torch import nn

from boostzoo.nets.layers import channels, convolution, head, initialised, normalised
from boostzoo.nets.scaling import Shape


def mlp(shape: Shape, n_classes: int) -> nn.Module:
    """Two hidden layers, of 512 and 256 units."""
    return initialised(
        nn.Flatten(),
        nn.Linear(math.prod(shape), 512),
        nn.ReLU(inplace=True),
        nn.Linear(512, 256),
        nn.ReLU(inplace=True),
        nn.Linear(256, n_classes),
    )


def feature_head(shape: Shape, n_classes: int) -> nn.Module:
    """One hidden layer of 512 units, for a backbone's features.

    Its first weights are torch's own. He's are larger, and a short fit would not outgrow them.
    """
    return nn.Sequential(
        nn.Flatten(),
        nn.Linear(math.prod(shape), 512),
        nn.ReLU(inplace=True),
        nn.Linear(512, n_classes),
    )


def cnn(shape: Shape, n_classes: int) -> nn.Module:
    """Three convolutions, of 16, 32 and 64 channels, for small images."""
    return initialised(
        convolution(channels(shape, "cnn"), 16),
        *normalised(16),
        nn.MaxPool2d(2, ceil_mode=True),
        convolution(16, 32),
        *normalised(32),
        nn.MaxPool2d(2, ceil_mode=True),
        convolution(32, 64),
        *normalised(64),
        *head(64, n_classes, side=min(3, *(math.ceil(size / 4) for size in shape[1:]))),
    )
