"""The one training loop."""

import math
import time
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from boostzoo.nets import devices, graphs, memory
from boostzoo.nets.batches import Inputs, Loader
from boostzoo.nets.checkpoints import Checkpoint
from boostzoo.nets.devices import local_torch_state, on_stream, seed_torch
from boostzoo.nets.early_stopping import SAMPLES_AN_EPOCH, EarlyStopping
from boostzoo.nets.held_out import HeldOut
from boostzoo.nets.losses import loss_of
from boostzoo.nets.networks import is_static
from boostzoo.nets.objective import Objective
from boostzoo.nets.recipe import Recipe
from boostzoo.nets.step import Step

OnEpoch = Callable[[list[float]], None]  # given the mean loss of every epoch so far


class Trained(NamedTuple):
    module: nn.Module
    losses: list[float]
    seconds: float  # of training, in this process or an earlier one
    kept_epoch: int  # whose weights the module has, from 1
    checkpoint: Path | None = None


@dataclass(frozen=True)
class Trainer:
    """Trains one network, in place."""

    module: nn.Module
    X: Inputs
    objective: Objective
    recipe: Recipe
    seed: int
    _: KW_ONLY
    device: str
    threads: int
    held_out: HeldOut | None = None  # for early stopping
    compile: bool = False
    checkpoint: Path | None = None
    rank: int = 0  # among the processes that share each batch

    def train(self, on_epoch: OnEpoch) -> Trained:
        """Go on from the checkpoint, if there is one."""
        checkpoint = Checkpoint(self.checkpoint)
        state = checkpoint.load() or {"losses": [], "seconds": 0.0, "kept": {}, "done": False}
        self.module.to(memory_format=self._layout)
        if state["losses"]:
            self.module.load_state_dict(state["module"])
        if not state["done"]:
            with local_torch_state(self.threads, self.device):
                self._run_epochs(state, checkpoint, on_epoch)
        if state["kept"]:
            self.module.load_state_dict(state["kept"]["module"])
        kept_epoch = state["kept"].get("epoch", self.recipe.epochs)
        return Trained(self.module.eval(), state["losses"], state["seconds"], kept_epoch)

    @property
    def dtype(self) -> torch.dtype:
        """Of the forward pass. The weights stay in float32."""
        half = self.recipe.in_half_precision(self.device, len(self.X))
        return devices.half_dtype(self.device) if half else torch.float32

    def _run_epochs(self, state: dict[str, Any], checkpoint: Checkpoint, on_epoch: OnEpoch) -> None:
        """Until `state` is done. The module then rests on the CPU."""
        recipe, device = self.recipe, self.device
        losses, started = state["losses"], time.perf_counter() - state["seconds"]
        stopping = None
        if self.held_out and self.rank == 0:
            stopping = EarlyStopping(
                self.module, self.held_out, state["kept"], device, self.threads
            )
        with on_stream(device):
            loader, step = Loader(self.X, recipe, device, self.threads), self.make_step()
            if losses:
                step.resume(state["optimiser"])
        graphed = device in graphs.DEVICES and self._static and recipe.n_devices == 1
        run_step = graphs.replayed(step) if graphed else step
        while not state["done"]:
            losses.append(self._run_epoch(len(losses), loader, step, run_step, stopping))
            if stopping:
                stopping.judge_epoch(len(losses))
            overfitted = state["kept"].get("bad_epochs", 0) >= recipe.patience
            state["done"] = overfitted or len(losses) == recipe.epochs
            with on_stream(device):
                state["seconds"] = time.perf_counter() - started
                state["module"] = self.module.state_dict()
                state["optimiser"] = None if state["done"] else step.optimiser.state_dict()
                if self.rank == 0:
                    checkpoint.save(state, state["done"])
            on_epoch(losses)
        with on_stream(device):
            del run_step  # frees the graph, which must not happen while another is captured
            self.module.cpu()

    def _run_epoch(
        self,
        epoch: int,
        loader: Loader,
        step: Step,
        run_step: Callable[..., None],
        stopping: EarlyStopping | None,
    ) -> float:
        """Gives the mean loss. Each epoch has a seed of its own, so a fit can resume at any."""
        recipe, device = self.recipe, self.device
        random = np.random.default_rng([self.seed, epoch])
        order = np.resize(random.permutation(len(self.X)), recipe.batches(len(self.X)))
        seed = int(random.integers(1 << 62)) + self.rank
        batches = loader.epoch(order[:, self.rank :: recipe.n_devices].copy(), seed)
        with on_stream(device):
            seed_torch(seed, device)
            step.summed_loss.zero_()
        sampled_steps = range(len(order) - 1, -1, -math.ceil(len(order) / SAMPLES_AN_EPOCH))
        for done in range(len(order)):
            with on_stream(device):
                step.rate.fill_(recipe.rate(epoch + (done + 0.5) / len(order)))
                run_step(*next(batches))
                if stopping and done in sampled_steps:
                    stopping.add_to_mean()
        with on_stream(device):
            batches.close()
            loss = step.summed_loss.item() / len(order)
        if not np.isfinite(loss):
            raise ValueError(f"Training diverged at a rate of {recipe.learning_rate}.")
        return loss

    def make_step(self) -> Step:
        recipe, device = self.recipe, self.device
        own_rows = recipe.batches(len(self.X))[1] // recipe.n_devices
        micro_batches = memory.micro_batches(self.module, self.X.shape[1:], own_rows, device)
        network = self.module.to(device).train()
        if recipe.n_devices > 1:
            network = DistributedDataParallel(network, find_unused_parameters=not self._static)
        return Step(
            network,
            loss_of(self.objective, device, recipe.label_smoothing),
            weight_decay=recipe.weight_decay,
            micro_batches=micro_batches,
            layout=self._layout,
            dtype=self.dtype,
            compile=self.compile,
            device=device,
        )

    @cached_property
    def _static(self) -> bool:
        return is_static(self.module)

    @property
    def _layout(self) -> torch.memory_format:
        """A user's network may call view(), which channels-last tensors do not allow."""
        channels_last = self._static and len(self.X.shape) == 4
        return torch.channels_last if channels_last else torch.contiguous_format
