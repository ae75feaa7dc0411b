"""DenseNet-BC for small images: G. Huang, Z. Liu, L. van der Maaten and K. Weinberger, 2017."""

import torch
from torch import nn

from boostzoo.nets.layers import channels, convolution, head, initialised, normalised
from boostzoo.nets.scaling import Shape


class Bottleneck(nn.Module):
    def __init__(self, width: int, growth: int) -> None:
        super().__init__()
        self.new = nn.Sequential(
            *normalised(width),
            convolution(width, 4 * growth, size=1),
            *normalised(4 * growth),
            convolution(4 * growth, growth),
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.cat([x, self.new(x)], dim=1)


def densenet(shape: Shape, n_classes: int, growth: int, blocks: int) -> nn.Module:
    """Three stages of `blocks` bottlenecks: 6 * blocks + 4 layers."""
    width = 2 * growth
    layers: list[nn.Module] = [convolution(channels(shape, "DenseNet"), width)]
    for stage in range(3):
        layers += [Bottleneck(width + growth * block, growth) for block in range(blocks)]
        width += growth * blocks
        layers += normalised(width)
        if stage < 2:
            layers += [convolution(width, width // 2, size=1), nn.AvgPool2d(2, ceil_mode=True)]
            width //= 2
    return initialised(*layers, *head(width, n_classes))
