"""One step of SGD, with no read-back from the device, so that a CUDA graph can hold it."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from boostzoo.nets.losses import Loss

_MAX_GRADIENT = 5.0  # late rounds put most of the weight on a few rows, which would derail SGD
_FIRST_LOSS_SCALE = 2.0**10  # torch's own is so large that a short fit would skip most of its steps


class Step:
    """Call it with a batch's inputs and row numbers. `network` is on the device already."""

    def __init__(
        self,
        network: nn.Module,
        loss: Loss,
        *,
        weight_decay: float,
        micro_batches: int,
        layout: torch.memory_format,
        dtype: torch.dtype,
        compile: bool,
        device: str,
    ) -> None:
        self.network, self.loss, self.device = network, loss, device
        self.forward: Any = torch.compile(network, dynamic=False) if compile else network
        self.micro_batches, self.layout, self.dtype = micro_batches, layout, dtype
        # Small gradients underflow in float16, unless the loss is scaled up.
        self.scaler = torch.GradScaler(
            device, _FIRST_LOSS_SCALE, enabled=self.dtype == torch.float16
        )
        self.parameters = [p for p in network.parameters() if p.requires_grad]
        self.rate = torch.zeros((), device=device)
        self.summed_loss = torch.zeros((), device=device)
        self.optimiser = torch.optim.SGD(
            self.parameters, momentum=0.9, weight_decay=weight_decay, fused=True
        )
        self.optimiser.param_groups[0]["lr"] = self.rate
        # torch would leave these unset memory, if its first step overflowed and was skipped.
        for parameter in self.parameters:
            self.optimiser.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)

    def resume(self, optimiser_state: dict[str, Any]) -> None:
        self.optimiser.load_state_dict(optimiser_state)
        self.optimiser.param_groups[0]["lr"] = self.rate

    def __call__(self, X: torch.Tensor, rows: torch.Tensor) -> None:
        *earlier, last = zip(
            X.tensor_split(self.micro_batches), rows.tensor_split(self.micro_batches), strict=True
        )
        with self._without_sync():
            for inputs, numbers in earlier:
                self._accumulate(inputs, numbers, len(rows))
        self._accumulate(*last, len(rows))
        self.scaler.unscale_(self.optimiser)
        nn.utils.clip_grad_norm_(self.parameters, _MAX_GRADIENT, foreach=True)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()

    def _without_sync(self) -> AbstractContextManager[None]:
        """Processes that share a batch need exchange their gradients only after its last part."""
        if isinstance(self.network, DistributedDataParallel):
            return self.network.no_sync()
        return nullcontext()

    def _accumulate(self, X: torch.Tensor, rows: torch.Tensor, batch_size: int) -> None:
        """Add the gradient of these rows' share of the batch's loss."""
        half = self.dtype != torch.float32
        with torch.autocast(self.device, self.dtype, enabled=half, cache_enabled=False):
            logits = self.forward(X.contiguous(memory_format=self.layout))
        loss = self.loss(logits, rows)
        if len(rows) < batch_size:
            loss = loss * (len(rows) / batch_size)
        self.scaler.scale(loss).backward()
        self.summed_loss.add_(loss.detach())
