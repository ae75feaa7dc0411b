"""Rows on their way to a network: slices of a tensor on the device, or files decoded ahead."""

import math
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch

from boostzoo.data.images import ImageFiles
from boostzoo.nets import memory
from boostzoo.nets.augment import augment
from boostzoo.nets.recipe import Recipe
from boostzoo.nets.scaling import IMAGENET

Inputs = np.ndarray | ImageFiles  # an array is standardised already
Batch = tuple[torch.Tensor, torch.Tensor]

_VALUES_AT_ONCE = {"cpu": 1 << 20, "cuda": 1 << 25}  # few enough to stay in a CPU's cache
_BATCHES_AHEAD = 4
_IMAGES_A_TASK = 8
_WIDEST = math.log(4 / 3)  # a random crop's ratio of sides


class Loader:
    """Training batches. An array moves to the device once, if there is room for it."""

    def __init__(self, X: Inputs, recipe: Recipe, device: str, threads: int) -> None:
        self.X = X if isinstance(X, ImageFiles) else torch.from_numpy(X)
        if isinstance(self.X, torch.Tensor) and self.X.nbytes <= memory.budget(device):
            self.X = self.X.to(device)
        self.recipe, self.device, self.threads = recipe, device, threads

    def epoch(self, order: np.ndarray, seed: int) -> Generator[Batch, None, None]:
        """The inputs and row numbers of each batch of `order` (batches, rows)."""
        recipe, rows = self.recipe, torch.from_numpy(order).to(self.device)
        generator = torch.Generator(self.device).manual_seed(seed)
        if isinstance(self.X, ImageFiles):
            groups = _decoded(self.X, list(order), recipe.crop, seed, self.device, self.threads)
        else:
            groups = _gathered(self.X, order, self.device)
        numbers = iter(rows)
        for X in groups:
            if X.ndim == 4:
                X = augment(X, recipe.shift, recipe.mirror, recipe.cutout, generator)
            yield from zip(X.split(order.shape[1]), numbers, strict=False)


def in_order(X: Inputs, device: str, threads: int) -> Iterator[torch.Tensor]:
    """All rows as they are, a part at a time."""
    size = max(8, _VALUES_AT_ONCE[device] // 4 // math.prod(X.shape[1:]))
    if isinstance(X, ImageFiles):
        parts = np.split(np.arange(len(X)), range(size, len(X), size))
        return _decoded(X, parts, 1, 0, device, threads)
    return (part.to(device) for part in torch.from_numpy(X).split(size))


def _gathered(X: torch.Tensor, order: np.ndarray, device: str) -> Iterator[torch.Tensor]:
    """Many batches at a time, so that each needs no kernels of its own."""
    at_once = max(1, _VALUES_AT_ONCE[device] // (order.shape[1] * X[0].numel()))
    for rows in torch.from_numpy(order).to(X.device).split(at_once):
        yield X.index_select(0, rows.flatten()).to(device)


def _decoded(
    X: ImageFiles, batches: Sequence[np.ndarray], crop: float, seed: int, device: str, threads: int
) -> Iterator[torch.Tensor]:
    """Threads decode and crop, a few batches ahead. Bytes become floats only on the device."""
    random = np.random.default_rng(seed)
    mean, scale = (255 * torch.tensor(v, device=device).view(3, 1, 1) for v in IMAGENET)
    coming: deque[tuple[torch.Tensor, list[Future[None]]]] = deque()

    def fill(into: np.ndarray, rows: np.ndarray, crops: np.ndarray) -> None:
        for image, row, box in zip(into, rows, crops.tolist(), strict=True):
            image[:] = X.pixels(row, box if crop < 1 else None)

    def order(rows: np.ndarray) -> None:
        shape = len(rows), X.size, X.size, 3
        images = torch.empty(shape, dtype=torch.uint8, pin_memory=device == "cuda")
        crops = random.uniform([crop, -_WIDEST, 0, 0], [1, _WIDEST, 1, 1], (len(rows), 4))
        crops[:, 1] = np.exp(crops[:, 1])
        parts = (slice(i, i + _IMAGES_A_TASK) for i in range(0, len(rows), _IMAGES_A_TASK))
        tasks = [pool.submit(fill, images.numpy()[p], rows[p], crops[p]) for p in parts]
        coming.append((images, tasks))

    with ThreadPoolExecutor(threads) as pool:
        for done in range(len(batches)):
            for rows in batches[done + len(coming) : done + _BATCHES_AHEAD]:
                order(rows)
            images, tasks = coming.popleft()
            for task in tasks:
                task.result()
            yield (images.to(device, non_blocking=True).permute(0, 3, 1, 2) - mean).div_(scale)
