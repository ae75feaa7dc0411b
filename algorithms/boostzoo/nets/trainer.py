"""The one trainer. The data moves to the device once, and a batch is a slice of it."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from boostzoo.nets.augment import augment
from boostzoo.nets.devices import borrowed_torch, mixed_precision, pick_device
from boostzoo.nets.networks import Factory

_VALUES_AT_ONCE = 1 << 20  # inputs handled in one go: few enough to stay in a CPU's cache
_WARM_UP = 0.15  # of the steps; the rate rises over these, then falls to zero
_MAX_GRADIENT = 5.0  # late rounds put most of the weight on a few rows, which would derail SGD


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    shift: int
    mirror: bool


@dataclass(frozen=True)
class Network:
    """A trained network. It rests on the CPU, so that it loads on any machine."""

    module: nn.Module
    device: str  # where it would like to run
    threads: int

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        device = pick_device("cpu" if self.device == "cpu" else "auto")
        module = self.module if device == "cpu" else copy.deepcopy(self.module).to(device)
        parts = torch.from_numpy(X).split(max(1, _VALUES_AT_ONCE // 4 // X[0].size))
        with borrowed_torch(self.threads, device), torch.inference_mode():
            logits = torch.cat([module(part.to(device)).cpu() for part in parts])
            return logits.double().softmax(dim=1).numpy()

    def add_to(self, scores: np.ndarray, X: np.ndarray, vote: float) -> None:
        scores += vote * self.predict_proba(X)


class Trainer:
    """Trains new networks on fixed rows, each time with new weights on the rows' losses."""

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        n_classes: int,
        recipe: Recipe,
        device: str,
        threads: int,
    ) -> None:
        if (recipe.shift or recipe.mirror) and X.ndim != 4:
            raise ValueError("shift and mirror need images: (rows, channels, height, width).")
        self.device = pick_device(device)
        self.X, self.y = torch.from_numpy(X).to(self.device), torch.from_numpy(y).to(self.device)
        self.n_classes, self.recipe, self.threads = n_classes, recipe, threads

    def train(self, factory: Factory, weights: np.ndarray, seed: int) -> Network:
        recipe, device = self.recipe, self.device
        row_weights = torch.tensor(weights / weights.mean(), dtype=torch.float32, device=device)
        with borrowed_torch(self.threads, device):
            torch.default_generator.manual_seed(seed)
            if device == "cuda":
                torch.cuda.manual_seed(seed)
            module = factory(tuple(self.X.shape[1:]), self.n_classes).to(device).train()
            # A user's network may call view(), which channels-last tensors do not allow.
            if isinstance(module, nn.Sequential):
                module = module.to(memory_format=torch.channels_last)
            parameters = list(module.parameters())
            optimiser = torch.optim.SGD(
                parameters, momentum=0.9, weight_decay=recipe.weight_decay, fused=True
            )
            steps = recipe.epochs * math.ceil(len(self.X) / recipe.batch_size)
            for step, (rows, X) in enumerate(self._batches(seed)):
                done = (step + 0.5) / steps
                rate = recipe.learning_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
                optimiser.param_groups[0]["lr"] = rate
                with mixed_precision(device):
                    losses = cross_entropy(module(X), self.y[rows], reduction="none")
                (losses * row_weights[rows]).mean().backward()
                nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT, foreach=True)
                optimiser.step()
                optimiser.zero_grad()
        if not all(parameter.isfinite().all() for parameter in parameters):
            raise ValueError(f"Training diverged at learning_rate={recipe.learning_rate}.")
        return Network(module.cpu().eval(), device, self.threads)

    def _batches(self, seed: int) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """Every epoch's batches, as row numbers and inputs."""
        recipe, n = self.recipe, len(self.X)
        generator = torch.Generator(self.device).manual_seed(seed)
        room = _VALUES_AT_ONCE * (64 if self.device == "cuda" else 1)
        at_once = max(1, room // (recipe.batch_size * self.X[0].numel()))
        for _ in range(recipe.epochs):
            order = torch.randperm(n, generator=generator, device=self.device)
            # Nearly equal sizes: a last batch of one row would break batch normalisation.
            batches = order.tensor_split(math.ceil(n / recipe.batch_size))
            for start in range(0, len(batches), at_once):
                group = batches[start : start + at_once]
                X = self.X.index_select(0, torch.cat(group))
                if recipe.shift or recipe.mirror:
                    X = augment(X, recipe.shift, recipe.mirror, generator)
                yield from zip(group, X.split([len(rows) for rows in group]), strict=True)
