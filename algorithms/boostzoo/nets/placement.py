"""Where networks run, and whether they are compiled."""

from boostzoo.runtime.hardware import Needs, find_fault, say_once

# Multiplications in a fit's forward passes. A core trains this much in about as long as a GPU takes
# to start, and many cores then beat a queue for one card.
WORTH_A_GPU = 1e11
_WORTH_COMPILING = 50_000  # steps; compiling takes a minute, and saves a fraction of each step


def _try_training() -> None:
    from boostzoo.nets.trials import try_training

    try_training()


def _try_compiling() -> None:
    from boostzoo.nets.trials import try_compiling

    try_compiling()


# Rows and batches are cut to fit, so any card will do that is not all but full.
GPU_NEEDS = Needs(_try_training, memory=1_000_000_000)


def should_compile(asked: bool | str, device: str, steps: int) -> bool:
    if asked != "auto":
        return bool(asked)
    if device == "cpu" or steps < _WORTH_COMPILING:
        return False
    if fault := find_fault(Needs(_try_compiling)):
        say_once(f"Networks run uncompiled. {fault}")
    return not fault
