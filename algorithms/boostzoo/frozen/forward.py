"""Running a frozen network over images, in the precision that the hardware is fastest in."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import lru_cache
from typing import Any

import joblib
import numpy as np
import torch
from torch import nn

from boostzoo.frozen.networks import Network
from boostzoo.nets.devices import half_dtype, local_torch_state
from boostzoo.runtime.hardware import Needs, pick_device

# A CPU is fastest on a batch that fits its caches, and a GPU on a large one.
_PIXELS_AT_ONCE = {"cpu": 4 * 224**2, "cuda": 128 * 224**2}


def _try_gpu() -> None:
    ones = torch.ones(1, 8, 8, 8, dtype=half_dtype("cuda"), device="cuda")
    torch.conv2d(ones, ones).item()


GPU_NEEDS = Needs(_try_gpu, memory=2 << 30)


def batch_size(size: int, device: str) -> int:
    return max(1, _PIXELS_AT_ONCE[device] // size**2)


def forward(
    network: Network,
    read: Callable[[int], np.ndarray],
    rows: Sequence[int],
    device: str,
    threads: int | None,
) -> Iterator[np.ndarray]:
    """The features of `rows`, a batch at a time. The next batch is decoded meanwhile."""
    device = pick_device(device, GPU_NEEDS)
    threads, dtype = threads or joblib.cpu_count(), half_dtype(device)
    module, step = _prepared(network, device, dtype), batch_size(network.size, device)
    with ThreadPoolExecutor(threads) as pool:
        coming = pool.map(read, rows[:step])
        for start in range(0, len(rows), step):
            images = torch.from_numpy(np.stack(list(coming)))
            coming = pool.map(read, rows[start + step : start + 2 * step])
            with (
                local_torch_state(threads, "cpu"),
                torch.autocast(device, dtype, enabled=dtype != torch.float32),
            ):
                features = module(images.to(device)).cpu().numpy()
            if not np.isfinite(features).all():
                raise ValueError(f"{network.name} gives features that are not finite in {dtype}.")
            yield features


@lru_cache(maxsize=1)
def _prepared(network: Network, device: str, dtype: torch.dtype) -> nn.Module:
    """Products are in `dtype`. Norms and the sums between blocks stay in float32."""
    module = deepcopy(network.module).to(device)
    layer: Any
    for layer in module.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d):
            layer.to(dtype)  # or autocast would do so for every batch
        if device == "cpu" and dtype == torch.bfloat16 and hasattr(layer, "fused_attn"):
            layer.fused_attn = False  # torch's fused kernel is slower there than plain products
    return module
