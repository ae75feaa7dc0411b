"""A GPU for machines that have none.

Its tensors are the CPU's, but they claim to be on CUDA, and refuse what a real card's would: numpy,
and operands from the host. Triton's interpreter runs the kernels. It counts the read-backs, each of
which would make the host wait for a card.
"""

from contextlib import contextmanager, nullcontext
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map
from triton.runtime.interpreter import InterpretedFunction

from boostzoo.nets import graphs
from boostzoo.runtime import hardware

GIVE_A_VALUE = {"item", "tolist", "equal", "__bool__", "__float__", "__int__", "__index__"}
SIZED_BY_VALUES = {
    "nonzero",
    "argwhere",
    "masked_select",
    "unique",
    "unique_consecutive",
    "bincount",
}
MAKE_FROM_THE_HOST = {"tensor", "as_tensor", "asarray", "new_tensor", "copy_"}
READ_NO_DATA = {"device", "_parse_to", "_has_compatible_shallow_copy_type"}
DEVICE = torch.device("cuda", 0)
CUDA = {
    "current_device": lambda: 0,
    "default_generators": (torch.Generator(),),
    "is_bf16_supported": lambda including_emulation: True,
    "manual_seed": lambda seed: None,
    "Stream": Mock,
    "stream": nullcontext,
}


class CardTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    device, is_cuda, is_cpu = DEVICE, True, False


class Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)


class PretendCard(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.read_backs, self.free_bytes = 0, 80 * 10**9

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, dict(kwargs or {})
        operands = tree_leaves((args, kwargs))
        from_card = any(isinstance(operand, CardTensor) for operand in operands)
        named = {str(operand).partition(":")[0] for operand in operands if _is_device(operand)}
        to_card = "cuda" in named or name == "cuda"
        to_host = "cpu" in named or name == "cpu"
        if name in READ_NO_DATA or not (from_card or to_card):
            return function(*args, **kwargs)

        if name in ("numpy", "__array__"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if from_card and name not in MAKE_FROM_THE_HOST and any(map(_on_the_host, operands)):
            raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")
        self.read_backs += from_card and (to_host or _waits(name, args, kwargs))
        args, kwargs = tree_map(lambda given: "cpu" if _is_device(given) else given, (args, kwargs))
        result = args[0] if name == "cuda" else function(*args, **kwargs)
        if to_host or (not from_card and name in ("to", "cuda", "as_tensor", "asarray")):
            result = result.clone()  # the two sides share no memory
        return result if to_host else tree_map(_on_the_card, result)

    def capture(self, work):
        """In place of a CUDA graph, which cannot hold a read-back."""

        def replay():
            before = self.read_backs
            work()
            if self.read_backs > before:
                raise RuntimeError("operation not permitted when stream is capturing")

        return replay


def _is_device(given):
    named = isinstance(given, str) and given in ("cpu", "cuda", "cuda:0")
    return named or isinstance(given, torch.device)


def _on_the_host(operand):
    is_tensor = isinstance(operand, torch.Tensor) and not isinstance(operand, CardTensor)
    return isinstance(operand, np.ndarray) or (is_tensor and operand.ndim > 0)


def _on_the_card(result):
    return result.as_subclass(CardTensor) if type(result) is torch.Tensor else result


def _waits(name, args, kwargs):
    if name in ("__getitem__", "__setitem__"):
        indices = [index for index in tree_leaves(args[1]) if isinstance(index, CardTensor)]
        fills = name == "__setitem__" and not isinstance(args[2], torch.Tensor)
        return not fills and any(index.dtype == torch.bool or not index.ndim for index in indices)
    if name == "repeat_interleave":
        return isinstance(args[-1], torch.Tensor) and "output_size" not in kwargs
    return name in GIVE_A_VALUE | SIZED_BY_VALUES or (name == "where" and len(args) == 1)


def _checked(launch):
    """A kernel sees only addresses, so its tensors must be on the card and in order."""

    def unwrap(given):
        if not isinstance(given, torch.Tensor | np.ndarray):
            return given
        if not isinstance(given, CardTensor):
            raise ValueError("Pointer argument cannot be accessed from Triton (cpu tensor?)")
        if not given.is_contiguous():
            raise ValueError("A kernel was given a tensor that is not contiguous")
        return given.as_subclass(torch.Tensor)

    def run(kernel, *args, **kwargs):
        with torch._C.DisableTorchFunction(), np.errstate(all="ignore"):
            args, kwargs = tree_map(unwrap, (args, kwargs))
            return launch(kernel, *args, **kwargs)

    return run


def _by_claimed_device(tensors, with_indices, group=torch._C._group_tensors_by_device_and_dtype):
    """Optimisers sort their tensors in C++, which sees where they really are."""
    device = tensors[0][0].device
    return {(device, dtype): alike for (_, dtype), alike in group(tensors, with_indices).items()}


@contextmanager
def pretend_card():
    """TRITON_INTERPRET must have been set before Triton was imported."""
    with pytest.MonkeyPatch.context() as patch, PretendCard() as card:
        patch.setattr(InterpretedFunction, "run", _checked(InterpretedFunction.run))
        patch.setattr(hardware, "count_gpus", lambda: 1)
        patch.setattr(hardware, "check_card", lambda: None)
        patch.setattr(hardware, "free_memory", lambda: card.free_bytes)
        patch.setattr(graphs, "capture", card.capture)
        patch.setattr(torch, "Generator", Generator)
        patch.setattr(torch._C, "_group_tensors_by_device_and_dtype", _by_claimed_device)
        # A module's parameters then change their type when it moves, and not only their data.
        patch.setattr(torch.__future__, "_overwrite_module_params_on_conversion", True)
        for name, value in CUDA.items():
            patch.setattr(torch.cuda, name, value)
        try:
            yield card
        finally:
            hardware.try_once.cache_clear()
