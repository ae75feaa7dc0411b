"""Tiny fits that show whether a GPU trains networks as the CPU does."""

import numpy as np

from boostzoo.nets.devices import seeded
from boostzoo.nets.objective import Objective
from boostzoo.nets.recipe import Recipe
from boostzoo.nets.small import cnn
from boostzoo.nets.trainer import Trainer
from boostzoo.runtime.hardware import check_triton

_ROWS, _SHAPE = 64, (1, 8, 8)
_RECIPE = Recipe(epochs=2, batch_size=16, learning_rate=0.01)  # enough steps to replay a graph
_TOLERANCE = 0.1  # of a loss; the GPU works in half precision


def try_training(device: str = "cuda", compile: bool = False) -> None:
    if not np.allclose(_losses(device, compile), _losses("cpu", False), rtol=_TOLERANCE, atol=0):
        raise RuntimeError("A trial network learnt otherwise than on the CPU.")


def try_compiling() -> None:
    check_triton()
    try_training(compile=True)


def _losses(device: str, compile: bool) -> list[float]:
    y = np.arange(_ROWS) % 2
    X = np.random.default_rng(0).standard_normal((_ROWS, *_SHAPE), np.float32)
    X[y == 1] += 0.2
    with seeded(0, threads=1):
        module = cnn(_SHAPE, 2)
    objective = Objective(y, np.ones(_ROWS, np.float32))
    trainer = Trainer(module, X, objective, _RECIPE, 0, device=device, threads=1, compile=compile)
    return trainer.train(lambda _: None).losses
