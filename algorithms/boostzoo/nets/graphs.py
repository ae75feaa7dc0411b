"""A training step as one CUDA graph. A small network otherwise waits on Python for every kernel."""

from collections.abc import Callable

import torch

DEVICES = ("cuda",)
_WARM_UP = 3  # real steps, in which cuDNN picks its kernels and the optimiser makes its buffers


def capture(work: Callable[[], None]) -> Callable[[], None]:
    """Record `work` without running it, and return a function that runs it."""
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
    # On its own stream, so that graphs that replay side by side share no cuBLAS workspace.
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        work()
    return graph.replay


def replayed(step: Callable[..., None]) -> Callable[..., None]:
    """`step`, for tensors whose shapes never change."""
    inputs: list[torch.Tensor] = []
    calls, replay = 0, None

    def run(*given: torch.Tensor) -> None:
        nonlocal calls, replay
        if (calls := calls + 1) <= _WARM_UP:
            return step(*given)
        if replay is None:
            inputs.extend(map(torch.empty_like, given))
            replay = capture(lambda: step(*inputs))
        for fixed, tensor in zip(inputs, given, strict=True):
            fixed.copy_(tensor)
        replay()

    return run
