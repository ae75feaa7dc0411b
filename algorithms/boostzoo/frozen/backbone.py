"""What a model remembers of the network that made its features. Only using it imports torch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boostzoo.data.images import MAX_SIZE, ImageFiles
from boostzoo.frozen import pixels

DEFAULT = "timm/vit_small_patch14_dinov2.lvd142m"
_METHOD = 1  # of reading images and pooling features; a change to either must raise it


@dataclass(frozen=True)
class Backbone:
    """Make one with `Backbone.open`. It holds no weights, but refuses any that differ from its."""

    name: str  # timm/NETWORK.TAG, torchvision/NETWORK.WEIGHTS or a folder
    size: int  # pixels a side
    weights: str  # their hash
    n_features: int
    levels: pixels.Levels = pixels.Levels()  # noqa: RUF009

    @classmethod
    def open(cls, name: str = DEFAULT, size: int | None = None, images: Any = None) -> "Backbone":
        """`size` is by default the network's own, up to 224.

        Give the training `images` unless they have 8 bits: they then set what is black and white.
        """
        from boostzoo.frozen.networks import load_network

        if size is not None and not 1 <= size <= MAX_SIZE:
            raise ValueError(f"size must be from 1 to {MAX_SIZE:,}, not {size:,}.")
        levels = pixels.Levels() if images is None else pixels.Levels.of(pixels.checked(images))
        network = load_network(name, size)
        return cls(network.name, network.size, network.weights, network.n_features, levels)

    @property
    def recipe(self) -> tuple[str, int, int]:
        """What the features of given pixels depend on. Not the name: a folder may be moved."""
        return self.weights, self.size, _METHOD

    def embed(self, images: Any, device: str = "auto", threads: int | None = None) -> "Embedded":
        """The features of `ImageFiles`, or of an array of (rows, channels, height, width)."""
        return Embedded(np.concatenate(list(self.batches(images, device, threads))), self)

    def batches(
        self, images: Any, device: str = "auto", threads: int | None = None, rows: Any = None
    ) -> Iterator[np.ndarray]:
        """The features of all images or of `rows`, a few at a time."""
        from boostzoo.frozen.forward import forward
        from boostzoo.frozen.networks import load_network

        images, network = pixels.checked(images), load_network(self.name, self.size)
        if network.weights != self.weights:
            raise ValueError(
                f"The weights of {self.name} are not those that made the training features. "
                "Restore them, or fit the model again."
            )
        if isinstance(images, ImageFiles):
            images = replace(images, bits=self.levels.bits or images.bits)

        def read(row: int) -> np.ndarray:
            return pixels.read(images, row, self.size, self.levels)

        return forward(network, read, range(len(images)) if rows is None else rows, device, threads)


@dataclass(frozen=True)
class Embedded:
    """Images' features. A booster fitted to them keeps `backbone`, and then predicts on images."""

    values: np.ndarray
    backbone: Backbone

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Embedded":
        return Embedded(self.values[rows], self.backbone)
