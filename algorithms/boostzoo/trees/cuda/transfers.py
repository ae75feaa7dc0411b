"""Copies between the host and the card."""

import numpy as np
import torch


def upload(values: np.ndarray) -> torch.Tensor:
    """Row by row, and in a signed type if torch can do little with the unsigned one."""
    dtype = values.dtype
    if dtype == np.uint16:
        dtype = np.dtype(np.int16 if values.max(initial=0) < 1 << 15 else np.int32)
    elif dtype.kind == "u" and dtype.itemsize > 2:
        dtype = np.dtype(np.int64)
    return torch.tensor(np.asarray(values, dtype, order="C"), device="cuda")


def read_back(*tensors: torch.Tensor) -> list[np.ndarray]:
    """All in one copy, since each copy waits for the card to finish. They come as float64."""
    joined = torch.cat([tensor.flatten().double() for tensor in tensors]).cpu().numpy()
    parts = np.split(joined, np.cumsum([tensor.numel() for tensor in tensors[:-1]], dtype=int))
    return [part.reshape(tensor.shape) for part, tensor in zip(parts, tensors, strict=True)]
