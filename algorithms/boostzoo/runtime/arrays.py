"""Arrays on either device. numpy and torch spell enough alike for a round to be written once."""

import sys
from typing import Any

import numpy as np

Array = Any  # a numpy array or, in a fit on a GPU, a torch tensor


def namespace(array: Array) -> Any:
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def to_device_of(other: Array, values: np.ndarray) -> Array:
    """`values` on the device of `other`."""
    if isinstance(other, np.ndarray):
        return values
    if values.dtype.kind == "u" and values.itemsize > 1:  # torch can do little with these
        values = values.astype(np.int32)
    return namespace(other).tensor(np.ascontiguousarray(values), device=other.device)


def on_host(array: Array) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else array.cpu().numpy()


def cast(array: Array, dtype: str) -> Array:
    xp = namespace(array)
    return xp.asarray(array, dtype=getattr(xp, dtype))


def dot(a: Array, b: Array) -> float:
    """Of two tables, which may differ in type. numpy's product would be a large temporary."""
    return float(np.einsum("ik,ik->", a, b) if isinstance(a, np.ndarray) else (a * b).sum())
