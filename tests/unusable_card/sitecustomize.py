"""With this folder on PYTHONPATH, every Python process sees a GPU that it cannot use.

The driver loads, and NVML counts one card, but CUDA does not start. So it goes with a driver that
is too old for torch. It needs a machine with no real card.
"""

import ctypes


class Driver:
    def nvmlInit(self):
        return 0

    def nvmlDeviceGetCount_v2(self, count):
        count._obj.value = 1
        return 0


class Library(ctypes.CDLL):
    def __new__(cls, name, *args, **kwargs):
        if name in ("libcuda.so.1", "libnvidia-ml.so.1"):
            return Driver()
        return super().__new__(cls)


ctypes.CDLL = Library
