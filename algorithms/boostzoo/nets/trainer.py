"""The one training loop."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from boostzoo.nets import graphs
from boostzoo.nets.checkpoints import Checkpoint
from boostzoo.nets.devices import borrowed_torch, mixed_precision, seed_torch, turn
from boostzoo.nets.feeds import Feed, Inputs
from boostzoo.nets.losses import Objective
from boostzoo.nets.recipe import Recipe

_MAX_GRADIENT = 5.0  # late rounds put most of the weight on a few rows, which would derail SGD

OnEpoch = Callable[[list[float]], None]  # given the mean loss of every epoch so far


class Trained(NamedTuple):
    module: nn.Module
    losses: list[float]
    seconds: float  # of training, in this process or an earlier one
    checkpoint: Path | None = None


@dataclass(frozen=True)
class Lesson:
    """All that decides what one network learns, and how it gets there."""

    module: nn.Module
    X: Inputs
    objective: Objective
    recipe: Recipe
    seed: int
    device: str
    threads: int
    plain: bool  # the network runs the same kernels for every batch, in any memory layout
    compile: bool
    checkpoint: Path | None

    @property
    def layout(self) -> torch.memory_format:
        """A user's network may call view(), which channels-last tensors do not allow."""
        last = self.plain and len(self.X.shape) == 4
        return torch.channels_last if last else torch.contiguous_format

    def train(self, on_epoch: OnEpoch, rank: int = 0) -> Trained:
        """Go on from the checkpoint, if there is one. Each epoch has a seed of its own."""
        recipe, device, checkpoint = self.recipe, self.device, Checkpoint(self.checkpoint)
        state = checkpoint.load() or {"losses": [], "seconds": 0.0}
        losses, started = state["losses"], time.perf_counter() - state["seconds"]
        self.module.to(memory_format=self.layout)
        if losses:
            self.module.load_state_dict(state["module"])
        if len(losses) == recipe.epochs:
            return Trained(self.module.eval(), losses, state["seconds"])

        with borrowed_torch(self.threads, device):
            with turn(device):
                feed = Feed(self.X, recipe, device, self.threads)
                step, optimiser, rate, total = self._set_up(state.get("optimiser"))
            for epoch in range(len(losses), recipe.epochs):
                random = np.random.default_rng([self.seed, epoch])
                order = np.resize(random.permutation(len(self.X)), recipe.batches(len(self.X)))
                seed = int(random.integers(1 << 62)) + rank
                batches = feed.epoch(order[:, rank :: recipe.n_devices].copy(), seed)
                with turn(device):
                    seed_torch(seed, device)
                    total.zero_()
                for done in range(len(order)):
                    with turn(device):
                        rate.fill_(recipe.rate(epoch + (done + 0.5) / len(order)))
                        step(*next(batches))
                with turn(device):
                    batches.close()
                    losses.append(total.item() / len(order))
                    if not np.isfinite(losses[-1]):
                        raise ValueError(f"Training diverged at a rate of {recipe.learning_rate}.")
                    last = len(losses) == recipe.epochs
                    state |= {"seconds": time.perf_counter() - started}
                    state |= {"module": self.module.state_dict()}
                    state |= {"optimiser": None if last else optimiser.state_dict()}
                    if rank == 0:
                        checkpoint.save(state, last)
                on_epoch(losses)
            with turn(device):
                del step  # frees the graph, which must not happen while another is captured
                return Trained(self.module.cpu().eval(), losses, state["seconds"])

    def _set_up(
        self, saved: dict[str, Any] | None
    ) -> tuple[Callable[..., None], torch.optim.SGD, torch.Tensor, torch.Tensor]:
        """One step of SGD, its optimiser, and the tensors for its rate and its summed loss."""
        recipe, device = self.recipe, self.device
        network: Any = self.module.to(device).train()
        parameters = [p for p in network.parameters() if p.requires_grad]
        optimiser = torch.optim.SGD(
            parameters, momentum=0.9, weight_decay=recipe.weight_decay, fused=True
        )
        if saved:
            optimiser.load_state_dict(saved)
        rate, total = torch.zeros((), device=device), torch.zeros((), device=device)
        optimiser.param_groups[0]["lr"] = rate
        loss_of = self.objective.on(device, recipe.label_smoothing)
        if recipe.n_devices > 1:
            network = DistributedDataParallel(network, find_unused_parameters=not self.plain)
        if self.compile:
            network = torch.compile(network, dynamic=False)

        def step(X: torch.Tensor, rows: torch.Tensor) -> None:
            with mixed_precision(device):
                logits = network(X.contiguous(memory_format=self.layout))
            loss = loss_of(logits, rows)
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            total.add_(loss.detach())

        graphed = device in graphs.DEVICES and self.plain and recipe.n_devices == 1
        return graphs.replayed(step) if graphed else step, optimiser, rate, total
