"""The machine and the checkout that a result comes from."""

import ctypes
import os
import platform
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path


@cache
def count_gpus() -> int:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:  # no driver, and so no need to wait for torch to import
        return 0
    import torch

    return torch.cuda.device_count()


@cache
def hardware(device: str) -> str:
    if device == "cuda":
        import torch

        return torch.cuda.get_device_name()
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    name = model[1] if model else platform.processor() or platform.machine()
    return f"{name}, {os.cpu_count()} cores"


def git_commit() -> str | None:
    if not shutil.which("git"):
        return None
    asked = subprocess.run(["git", "rev-parse", "--verify", "HEAD"], capture_output=True, text=True)
    return asked.stdout.strip() or None
