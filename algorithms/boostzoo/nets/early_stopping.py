"""Keeping a network as it was before it began to learn its rows by heart.

What is judged is the mean of the weights over an epoch. It is about as good as a network whose rate
has come down, so an epoch in the middle of the schedule can compete with the last.
"""

import copy
from typing import Any

import numpy as np
import torch
from torch import nn

from boostzoo.nets.held_out import FAR_WORSE, WORSE, HeldOut
from boostzoo.nets.predicting import predict_in_parts

SAMPLES_AN_EPOCH = 8


class EarlyStopping:
    """It keeps the latest epoch that is not worse than the best. `record` is for checkpoints."""

    def __init__(
        self, module: nn.Module, rows: HeldOut, record: dict[str, Any], device: str, threads: int
    ) -> None:
        self.module, self.rows, self.record = module, rows, record
        self.device, self.threads = device, threads
        self.mean, self.n_samples = copy.deepcopy(module).eval(), 0

    def add_to_mean(self) -> None:
        """Add the module's present weights to the epoch's mean, which is on the CPU."""
        self.n_samples += 1
        means = self.mean.state_dict()
        for name, present in self.module.state_dict().items():
            if present.is_floating_point():
                means[name].lerp_(present.cpu(), 1 / self.n_samples)

    def judge_epoch(self, epoch: int) -> None:
        record, self.n_samples = self.record, 0
        parts = predict_in_parts(self.mean, self.rows.X, self.device, self.threads)
        losses = self.rows.losses(np.concatenate([p for _, p in parts]))
        worsening = self.rows.worsening(record["best"].numpy(), losses) if record else 0
        if worsening <= 0:
            record["best"] = torch.from_numpy(losses)
        if worsening <= WORSE:
            record["epoch"] = epoch
            record["module"] = copy.deepcopy(self.mean.state_dict())
        record["bad_epochs"] = record["bad_epochs"] + 1 if worsening > FAR_WORSE else 0
