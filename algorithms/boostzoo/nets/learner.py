"""Networks as a weak learner: an objective in, a trained network out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import joblib
import numpy as np
import torch
from filelock import FileLock
from torch import nn

from boostzoo.data.images import ImageFiles
from boostzoo.nets import distributed, pretraining
from boostzoo.nets.batches import Inputs
from boostzoo.nets.choice import NetworkChoice
from boostzoo.nets.devices import seeded
from boostzoo.nets.held_out import HeldOut
from boostzoo.nets.objective import Objective
from boostzoo.nets.recipe import Recipe
from boostzoo.nets.scaling import Moments
from boostzoo.nets.trainer import OnEpoch, Trained, Trainer
from boostzoo.runtime.source import hash_source

_SOURCE = hash_source(Path(__file__).parent.glob("*.py"))


@dataclass(kw_only=True)
class NetworkLearner:
    """Trains new networks on fixed rows."""

    X: Inputs
    n_classes: int
    held_out: tuple[Inputs, np.ndarray, np.ndarray]  # X, y and weights
    stopping_rows: HeldOut | None  # on which training stops early
    pixel_moments: Moments
    choice: NetworkChoice
    recipe: Recipe
    device: str
    threads: int
    compile: bool
    checkpoints: Path | None
    on_epoch: OnEpoch

    def fit(self, round_: int, objective: Objective, seed: int) -> Trained:
        shape = self.X.shape[1:]
        factory, weights = self.choice.factory(round_, shape), self.choice.weights(round_)
        if weights is None:
            with seeded(seed, self.threads):
                module = factory(shape, self.n_classes)
            return self._train(module, objective, self.recipe, seed)

        with seeded(seed, self.threads):
            module = pretraining.load(weights, factory, shape, self.n_classes, self.pixel_moments)
        if not self.choice.fine_tune:
            pretraining.check_head(module, self.n_classes)
            return Trained(module.eval(), losses=[], seconds=0.0, kept_epoch=0)
        with seeded(seed, self.threads):
            pretraining.fit_head(module, self.n_classes)
        rate = pretraining.FINE_TUNING_RATE * self.recipe.learning_rate
        return self._train(module, objective, replace(self.recipe, learning_rate=rate), seed)

    def _train(self, module: nn.Module, objective: Objective, recipe: Recipe, seed: int) -> Trained:
        """Fits that need one network share its checkpoint: the first trains, and the rest wait."""
        trainer = Trainer(
            module,
            self.X,
            objective,
            recipe,
            seed,
            device=self.device,
            threads=self.threads,
            held_out=self.stopping_rows,
            compile=self.compile,
        )
        train: Callable[[Trainer, OnEpoch], Trained] = Trainer.train
        if recipe.n_devices > 1:
            train = distributed.train
        if not self.checkpoints:
            return train(trainer, self.on_epoch)
        path = self.checkpoints / f"{self._name(trainer)}.pt"
        with FileLock(path.with_suffix(".lock")):
            trained = train(replace(trainer, checkpoint=path), self.on_epoch)
        return trained._replace(checkpoint=path)

    def _name(self, trainer: Trainer) -> str:
        """A hash of all that decides the trained network."""
        start = [tensor.numpy() for tensor in trainer.module.state_dict().values()]
        network = repr(trainer.module), start
        training = self._rows_hash, trainer.objective, trainer.recipe, trainer.seed
        machine = self.device, str(trainer.dtype), str(torch.__version__)
        return joblib.hash((network, training, machine, _SOURCE))

    @cached_property
    def _rows_hash(self) -> str:
        rows = self.stopping_rows
        stopping = (_content(rows.X), rows.y, rows.weights) if rows else None
        return joblib.hash((_content(self.X), stopping))


def _content(X: Inputs) -> object:
    return (X.records["hash"], X.size) if isinstance(X, ImageFiles) else X
