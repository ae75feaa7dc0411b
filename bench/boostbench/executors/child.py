"""Calling a function in a process of its own, which gives back a GPU's memory when it ends."""

import multiprocessing
from collections.abc import Callable
from typing import Any, TypeVar

from pebble import ProcessPool

Value = TypeVar("Value")


def in_child(function: Callable[..., Value], *args: Any, seconds: float) -> Value:
    """Raises what `function` does, or `TimeoutError`, or `ProcessExpired` after a crash."""
    multiprocessing.current_process().daemon = False  # Dask's may not have children otherwise
    pool = ProcessPool(1, context=multiprocessing.get_context("spawn"))
    try:
        return pool.schedule(function, list(args), timeout=seconds).result()
    finally:
        pool.stop()
        pool.join()
