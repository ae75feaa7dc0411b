"""Arrays on either device.

A round that is written for `array_api_compat.array_namespace` runs on both.
"""

from typing import Any

import numpy as np
from array_api_compat import to_device

Array = Any  # a numpy array or, in a fit on a GPU, a torch tensor


def on_host(array: Array) -> np.ndarray:
    """From a GPU, this waits for all the work that is queued there."""
    return np.asarray(to_device(array, "cpu"))
