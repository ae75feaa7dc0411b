"""Choosing a device, and running a network on it."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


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
    return torch.autocast(device, torch.bfloat16, enabled=enabled)


@contextmanager
def borrowed_torch(threads: int, device: str) -> Iterator[None]:
    """Use `threads` threads, then leave the caller's thread count and random state as found."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng([torch.cuda.current_device()] if device == "cuda" else []):
            yield
    finally:
        torch.set_num_threads(before)
