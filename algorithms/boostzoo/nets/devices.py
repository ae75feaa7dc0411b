"""Choosing a device, and sharing it.

Networks that train in threads of one process run side by side on a card, each on its own stream.
Separate processes would only take turns.
"""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import torch

# One thread at a time talks to CUDA or seeds torch: capturing a graph allows nothing else.
TORCH_LOCK = threading.RLock()
_STEPS_AHEAD = 2  # of the card; a thread further ahead would block while it holds the lock
_thread = threading.local()


def pick_device(asked: str) -> str:
    if asked == "cpu":
        return "cpu"
    if torch.cuda.is_available():
        return "cuda"
    if asked == "cuda":
        raise ValueError("device='cuda', but torch finds no GPU. Use device='auto' or 'cpu'.")
    return "cpu"


def mixed_precision(device: str) -> torch.autocast:
    """bfloat16 on the cards that have it in hardware, and plain float32 elsewhere."""
    enabled = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device, torch.bfloat16, enabled=enabled, cache_enabled=False)


@contextmanager
def turn(device: str) -> Iterator[None]:
    """Queue some work on this thread's stream."""
    if device == "cpu":
        yield
        return
    if len(getattr(_thread, "queued", ())) > _STEPS_AHEAD:
        _thread.queued.popleft().synchronize()
    # TF32 is off so that predictions match a CPU's. Training is in bfloat16 anyway.
    with TORCH_LOCK, torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=False):
        if not hasattr(_thread, "stream"):
            _thread.stream, _thread.queued = torch.cuda.Stream(), deque()
        with torch.cuda.stream(_thread.stream):
            yield
        _thread.queued.append(_thread.stream.record_event())


def seed_torch(seed: int, device: str) -> None:
    with TORCH_LOCK:
        torch.default_generator.manual_seed(seed)
        if device == "cuda":
            torch.cuda.manual_seed(seed)


@contextmanager
def borrowed_torch(threads: int, device: str) -> Iterator[None]:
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
