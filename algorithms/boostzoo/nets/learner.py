"""Networks as a weak learner: an objective in, a trained network out."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import joblib
import numpy as np
import torch
from filelock import FileLock
from torch import nn

from boostzoo.data.images import ImageFiles
from boostzoo.nets import distributed, model_zoos
from boostzoo.nets.devices import TORCH_LOCK, borrowed_torch, seed_torch
from boostzoo.nets.feeds import Inputs
from boostzoo.nets.layers import Factory
from boostzoo.nets.losses import Objective
from boostzoo.nets.networks import is_plain
from boostzoo.nets.recipe import Recipe
from boostzoo.nets.trainer import Lesson, OnEpoch, Trained

_FINE_TUNING = 0.1  # of the learning rate; the whole of it would undo the pretraining
_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


@dataclass
class NetworkLearner:
    """Trains new networks on fixed rows."""

    X: Inputs
    n_classes: int
    held_out: tuple[Inputs, np.ndarray, np.ndarray]  # X, y and weights
    scaling: model_zoos.Scaling
    recipe: Recipe
    device: str
    threads: int
    compile: bool
    checkpoints: Path | None

    def train(self, factory: Factory, objective: Objective, seed: int, told: OnEpoch) -> Trained:
        module = self._seeded(seed, lambda: factory(self.X.shape[1:], self.n_classes))
        return self._teach(module, objective, self.recipe, seed, told)

    def load(self, source: str, factory: Factory, seed: int) -> nn.Module:
        where = factory, self.X.shape[1:], self.n_classes, self.scaling
        return self._seeded(seed, lambda: model_zoos.pretrained(source, *where))

    def as_it_is(self, module: nn.Module) -> Trained:
        if (outputs := model_zoos.n_outputs(module)) != self.n_classes:
            raise ValueError(
                f"The pretrained network has {outputs:,} classes and the data {self.n_classes:,}, "
                "so it cannot be used as it is. Set fine_tune to true."
            )
        return Trained(module.eval(), [], 0.0)

    def fine_tune(
        self, module: nn.Module, objective: Objective, seed: int, told: OnEpoch
    ) -> Trained:
        if model_zoos.n_outputs(module) != self.n_classes:
            self._seeded(seed, lambda: model_zoos.with_new_head(module, self.n_classes))
        recipe = replace(self.recipe, learning_rate=_FINE_TUNING * self.recipe.learning_rate)
        return self._teach(module, objective, recipe, seed, told)

    def _seeded(self, seed: int, make: Callable[[], nn.Module]) -> nn.Module:
        with TORCH_LOCK, borrowed_torch(self.threads, "cpu"):
            seed_torch(seed, "cpu")
            return make()

    def _teach(
        self, module: nn.Module, objective: Objective, recipe: Recipe, seed: int, told: OnEpoch
    ) -> Trained:
        """Fits with the same lesson share one checkpoint, so the first trains and the rest wait."""
        path = None
        if self.checkpoints:
            start = [tensor.numpy() for tensor in module.state_dict().values()]
            about = self._rows_hash, objective, recipe, seed, self.device, str(torch.__version__)
            path = self.checkpoints / f"{joblib.hash((*about, repr(module), start, _SOURCE))}.pt"
        how = self.device, self.threads, is_plain(module), self.compile, path
        lesson = Lesson(module, self.X, objective, recipe, seed, *how)
        with FileLock(path.with_suffix(".lock")) if path else nullcontext():
            train = partial(distributed.train, lesson) if recipe.n_devices > 1 else lesson.train
            return train(told)._replace(checkpoint=path)

    @cached_property
    def _rows_hash(self) -> str:
        X = self.X
        return joblib.hash((X.records["hash"], X.size) if isinstance(X, ImageFiles) else X)


def seconds_a_row(
    factory: Factory,
    shape: tuple[int, ...],
    n_classes: int,
    recipe: Recipe,
    device: str,
    cores: int,
) -> float:
    """What training costs here, from a few steps on made-up rows."""
    size = recipe.batch_size
    if device == "cpu":  # a whole batch of large images would take a minute
        size = min(size, max(4, (1 << 17) // int(np.prod(shape))))
    rows, ends = size * (2 if device == "cpu" else 8), []
    X = np.random.default_rng(0).standard_normal((rows, *shape), np.float32)
    objective = Objective(np.arange(rows) % n_classes, np.ones(rows, np.float32))
    short = replace(recipe, epochs=2, batch_size=size, learning_rate=1e-6, n_devices=1)
    module = factory(shape, n_classes)
    lesson = Lesson(module, X, objective, short, 0, device, cores, is_plain(module), False, None)
    lesson.train(lambda _: ends.append(time.perf_counter()))
    return (ends[1] - ends[0]) / rows / (recipe.n_devices if device == "cuda" else 1)
