"""Whether there is a GPU."""

import ctypes
import os
from functools import cache


@cache
def count_gpus() -> int:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:  # no driver, and so no need to wait for torch to import
        return 0
    import torch

    return torch.cuda.device_count()
