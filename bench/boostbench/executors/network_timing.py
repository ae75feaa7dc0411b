"""How long a fit of networks would take on this machine."""

import math
import time
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from boostzoo.base import Problem
from boostzoo.nets.networks import factory
from boostzoo.nets.objective import Objective
from boostzoo.nets.scaling import input_shape
from boostzoo.nets.trainer import Trainer
from boostzoo.network_booster import NetworkBooster

_VALUES_IN_A_CPU_BATCH = 1 << 17  # a whole batch of large images would take a minute


def estimate_seconds(booster: NetworkBooster, problem: Problem) -> float:
    """Roughly, from a few steps of each of the booster's architectures on made-up rows."""
    shape = input_shape(problem.features, problem.image_shape)
    recipe, device = booster.recipe, booster.pick_device(problem)
    half = recipe.in_half_precision(device, problem.rows)
    brief = replace(recipe, epochs=2, learning_rate=1e-6, mixed_precision=half, n_devices=1)

    @cache
    def seconds_a_row(architecture: Any) -> float:
        size, steps = recipe.batch_size, 8
        if device == "cpu":
            size, steps = min(size, max(4, _VALUES_IN_A_CPU_BATCH // math.prod(shape))), 2
        rows, ends = size * steps, []
        trainer = Trainer(
            factory(architecture)(shape, problem.classes),
            np.random.default_rng(0).standard_normal((rows, *shape), np.float32),
            Objective(np.arange(rows) % problem.classes, np.ones(rows, np.float32)),
            replace(brief, batch_size=size),
            seed=0,
            device=device,
            threads=booster.threads,
        )
        trainer.train(lambda _: ends.append(time.perf_counter()))
        return (ends[1] - ends[0]) / rows  # the first epoch warms up

    rounds = filter(booster.choice.is_trained, range(booster.n_estimators))
    seconds = sum(seconds_a_row(booster.choice.architecture(round_, shape)) for round_ in rounds)
    rows = recipe.epochs * problem.rows * booster.passes_a_round
    return rows * seconds / (recipe.n_devices if device == "cuda" else 1)
