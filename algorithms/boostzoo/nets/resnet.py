"""Residual networks for small images: K. He, X. Zhang, S. Ren and J. Sun, 2016."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn.functional import pad

from boostzoo.nets.layers import channels, convolution, head, initialised, normalised
from boostzoo.nets.scaling import Shape


class Block(nn.Module):
    """Where it widens, it halves the image, and its shortcut adds channels of zeros."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.added, last = after - before, nn.BatchNorm2d(after)
        nn.init.zeros_(last.weight)  # each block starts as the identity, which speeds early epochs
        first = convolution(before, after, stride=2 if self.added else 1)
        self.residual = nn.Sequential(first, *normalised(after), convolution(after, after), last)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        shortcut = pad(x[:, :, ::2, ::2], (0, 0, 0, 0, 0, self.added)) if self.added else x
        return (self.residual(x) + shortcut).relu_()


def resnet(shape: Shape, n_classes: int, width: int, blocks: int) -> nn.Module:
    """Three stages of `blocks` blocks: 6 * blocks + 2 layers."""
    widths = [width] + [width << stage for stage in range(3) for _ in range(blocks)]
    return initialised(
        convolution(channels(shape, "ResNet"), width),
        *normalised(width),
        *(Block(*pair) for pair in pairwise(widths)),
        *head(widths[-1], n_classes),
    )
