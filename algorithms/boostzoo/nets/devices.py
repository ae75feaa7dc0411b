"""Sharing a device, and torch's global state.

Networks that train in threads of one process run side by side on a card, each on its own stream.
Separate processes would only take turns.
"""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch
from torch.backends import cudnn

# One thread at a time talks to CUDA or seeds torch: capturing a graph allows nothing else.
TORCH_LOCK = threading.RLock()
_STEPS_AHEAD = 2  # of the card; a thread further ahead would block while it holds the lock
_thread = threading.local()


def half_dtype(device: str) -> torch.dtype:
    """bfloat16, unless the device would only emulate it. A CPU then stays in float32."""
    if device == "cpu":
        features = torch.cpu.get_capabilities()
        native = features.get("avx512_bf16") or features.get("amx_bf16")
        return torch.bfloat16 if native else torch.float32
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16


@contextmanager
def on_stream(device: str) -> Iterator[None]:
    """Queue some work on this thread's stream."""
    if device == "cpu":
        yield
        return
    if len(getattr(_thread, "queued", ())) > _STEPS_AHEAD:
        _thread.queued.popleft().synchronize()
    with TORCH_LOCK, cudnn_settings():
        if not hasattr(_thread, "stream"):
            _thread.stream, _thread.queued = torch.cuda.Stream(), deque()
        with torch.cuda.stream(_thread.stream):
            yield
        _thread.queued.append(_thread.stream.record_event())


def cudnn_settings() -> AbstractContextManager[None]:
    """Let cuDNN time its kernels and pick the fastest, unless the caller wants repeatable results.

    TF32 is off so that predictions match a CPU's. Training is in half precision anyway.
    """
    repeatable = cudnn.deterministic or torch.are_deterministic_algorithms_enabled()
    return cudnn.flags(
        enabled=cudnn.enabled,
        benchmark=not repeatable,
        deterministic=cudnn.deterministic,
        allow_tf32=False,
    )


def seed_torch(seed: int, device: str) -> None:
    with TORCH_LOCK:
        torch.default_generator.manual_seed(seed)
        if device == "cuda":
            torch.cuda.manual_seed(seed)


@contextmanager
def seeded(seed: int, threads: int) -> Iterator[None]:
    """For making a network, whose first weights `seed` then decides."""
    with TORCH_LOCK, local_torch_state(threads, "cpu"):
        seed_torch(seed, "cpu")
        yield


@contextmanager
def local_torch_state(threads: int, device: str) -> Iterator[None]:
    """Use `threads` threads, then leave the caller's thread count and random state as found."""
    generators = [torch.default_generator]
    with TORCH_LOCK:
        if device == "cuda":
            current = torch.cuda.current_device()  # also starts CUDA, which makes the generators
            generators.append(torch.cuda.default_generators[current])
        before, states = torch.get_num_threads(), [g.get_state() for g in generators]
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)
        with TORCH_LOCK:
            for generator, state in zip(generators, states, strict=True):
                generator.set_state(state)
