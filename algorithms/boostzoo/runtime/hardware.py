"""Whether there is a GPU, and whether it works. With no driver, nothing here imports torch."""

import ctypes
import logging
import os
import re
import shutil
import sysconfig
import warnings
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple


class Needs(NamedTuple):
    """What a fit asks of a GPU."""

    trial: Callable[[], None]  # does a tiny piece of the work there, and raises if that goes wrong
    memory: int = 0  # bytes


def pick_device(asked: str, needs: Needs) -> str:
    """The fit's device. "auto" takes a GPU only if it meets `needs`, and otherwise says why."""
    if asked == "cuda":
        if fault := try_once(check_card):
            raise ValueError(f"device='cuda' cannot be used. {fault} Use device='auto' or 'cpu'.")
        return "cuda"
    if asked == "cpu" or not count_gpus():
        return "cpu"
    if fault := find_fault(needs):
        say_once(f"Using the CPU, not the GPU. {fault}")
        return "cpu"
    return "cuda"


@cache
def count_gpus() -> int:
    """How many cards torch can see, which it may yet be unable to use. It takes no GPU memory."""
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return 0
    import torch

    with warnings.catch_warnings(action="ignore"):  # `check_card` gives the cause
        return torch.cuda.device_count()


def find_fault(needs: Needs) -> str | None:
    """Why the GPU does not meet `needs`, in one line, or None if it does."""
    if fault := try_once(check_card) or try_once(needs.trial):
        return fault
    if needs.memory > (free := free_memory()):
        return f"The fit needs about {needs.memory / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free."
    return None


def free_memory() -> int:
    """Bytes of the GPU that are free, or that torch holds for reuse."""
    from torch import cuda

    return cuda.mem_get_info()[0] + cuda.memory_reserved() - cuda.memory_allocated()


def check_card() -> None:
    """Raise unless torch has a driver that is new enough, and code for the card."""
    from torch import cuda

    cuda.init()
    major, minor = cuda.get_device_capability()
    oldest = min(map(int, re.findall(r"\d+", " ".join(cuda.get_arch_list()))), default=0)
    if 10 * major + minor < oldest:
        raise RuntimeError(f"The card is sm_{major}{minor}, and this torch needs sm_{oldest}.")


def check_triton() -> None:
    """Raise unless Triton can build the piece of C through which it launches kernels."""
    if not find_spec("triton"):
        raise ValueError("Triton is not installed; it comes with torch on Linux.")
    if not any(map(shutil.which, [os.environ.get("CC", ""), "gcc", "clang"])):
        raise ValueError("Triton needs a C compiler, and finds neither gcc nor clang.")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        raise ValueError("Triton needs Python.h, which comes in a package such as python3-dev.")


@cache
def say_once(line: str) -> None:
    logging.getLogger("boostzoo").warning(line)


@cache
def try_once(trial: Callable[[], None]) -> str | None:
    """The first sentence of what `trial` raises. Drivers and compilers raise errors of any type."""
    try:
        with warnings.catch_warnings(action="ignore"):
            trial()
    except Exception as error:
        first = re.split(r"\n|\. ", str(error).strip())[0]
        return f"{first.rstrip('.') or type(error).__name__}."
    return None
