"""Where a tree booster's rows live, and which code then handles them."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np

from boostzoo.base import Task
from boostzoo.runtime.arrays import Array
from boostzoo.trees.cpu.grower import Grower


def to_gpu(task: Task[Any]) -> Task[Any]:
    import torch

    moved: Any = {
        name: torch.tensor(getattr(task, name), device="cuda").contiguous()
        for name in ("X", "y", "weights")
    }
    return replace(task, **moved)


def new_grower(codes: Array, n_sums: int, threads: int) -> Any:
    if isinstance(codes, np.ndarray):
        return Grower(codes, n_sums, threads)
    from boostzoo.trees.cuda.grower import CudaGrower

    return CudaGrower(codes, n_sums)


def with_gpu_twin(kernel: Any) -> Callable[..., Any]:
    """Given tensors, call the function of the kernel's name in `cuda.passes` instead."""

    @wraps(kernel.py_func)
    def either(*given: Any) -> Any:
        if not any(hasattr(value, "is_cuda") for value in given):
            return kernel(*given)
        from boostzoo.trees.cuda import passes

        return getattr(passes, kernel.__name__.lstrip("_"))(*given)

    return either
