"""Moving arrays between the host and a fit's device.

A round that is written for `array_api_compat.array_namespace` runs on either.
"""

from typing import Any

import numpy as np
from array_api_compat import array_namespace, to_device

Array = Any  # a numpy array or, in a fit on a GPU, a torch tensor


def to_device_of(other: Array, values: np.ndarray) -> Array:
    """`values` on the device of `other`."""
    if isinstance(other, np.ndarray):
        return values
    if values.dtype.kind == "u" and values.itemsize > 1:  # torch can do little with these
        values = values.astype(np.int32)
    xp = array_namespace(other)
    return xp.asarray(np.ascontiguousarray(values), device=other.device, copy=True)


def on_host(array: Array) -> np.ndarray:
    """From a GPU, this waits for all the work that is queued there."""
    return np.asarray(to_device(array, "cpu"))
