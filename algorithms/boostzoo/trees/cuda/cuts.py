"""The best cut of an ordered feature, for each node of a level."""

import math
from threading import Lock

import numpy as np
import torch
from triton import next_power_of_2

from boostzoo.trees.codes import MAX_BINS, MISSING
from boostzoo.trees.cuda import kernels
from boostzoo.trees.cuda.level import Choice, Level
from boostzoo.trees.cuda.transfers import upload

HISTOGRAM_BYTES = 1 << 28  # of a batch of nodes, or more if one node needs more
_LEAST_BINS = 64  # so that a small table and a large one share their compiled kernels
_NO_CUT = int(np.float32(-1).view(np.int32)) << 32  # the key of a gain of -1


class Workspace:
    """Memory for histograms. It is zeroed once: `find_cuts` clears the few cells that were used."""

    def __init__(self) -> None:
        self._buffers: dict[torch.dtype, torch.Tensor] = {}
        self.lock = Lock()  # held from filling a histogram to clearing it

    def zeros(self, shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
        size = math.prod(shape)
        if dtype not in self._buffers or len(self._buffers[dtype]) < size:
            self._buffers[dtype] = torch.zeros(size, dtype=dtype, device="cuda")
        return self._buffers[dtype][:size].view(shape)


class CutSearch:
    """Rows at a feature's median are not summed, which skips most values of an image or a count."""

    def __init__(
        self, codes: torch.Tensor, features: np.ndarray, width: int, workspace: Workspace
    ) -> None:
        self.features, self.workspace = upload(features), workspace
        self.medians, highest = _median_and_highest_codes(codes[:, self.features])
        self.bins = max(_LEAST_BINS, next_power_of_2(highest))
        self.shape = len(features), self.bins + 1, width  # of one node's histogram
        self.batch = max(1, HISTOGRAM_BYTES // (4 * math.prod(self.shape)))

    def search(self, level: Level, salt: int) -> Choice:
        batches = range(0, len(level.totals), self.batch)
        found = [self._best_keys(level, first, salt + first) for first in batches]
        keys, best = (torch.cat(parts) for parts in zip(*found, strict=True))
        rules = torch.stack([self.features[best], keys & 255, keys >> 8 & 1], dim=1)
        return Choice((keys >> 32).int().view(torch.float32), rules, rules.new_zeros(len(rules), 1))

    def _best_keys(self, level: Level, first: int, salt: int) -> tuple[torch.Tensor, torch.Tensor]:
        """For a batch of slots: the key of each one's best cut, and which feature has it."""
        count, (n_features, _, width) = min(self.batch, len(level.totals) - first), self.shape
        histograms = self.workspace.zeros((count, *self.shape), torch.int32)
        occupied = self.workspace.zeros(histograms.shape[:-1], torch.int8)
        level.add_entries(histograms, occupied, self.features, self.medians, first)
        keys = self.features.new_full((count, n_features), _NO_CUT)
        kernels.find_cuts[(count * n_features,)](
            keys,
            histograms,
            occupied,
            level.totals,
            self.medians,
            n_features=n_features,
            width=width,
            first=first,
            salt=salt,
            SIGNED=level.signed,
            BINS=self.bins,
            num_warps=1,
            enable_fp_fusion=False,  # fused, equal sums could give unequal gains
        )
        return keys.max(dim=1)


def _median_and_highest_codes(codes: torch.Tensor) -> tuple[torch.Tensor, int]:
    """Each column's median, which is 1 if it has only gaps; and the highest code of all."""
    counts = torch.zeros(MAX_BINS + 1, codes.shape[1], dtype=torch.int32, device=codes.device)
    counts.scatter_add_(0, codes.long(), counts.new_ones(1).expand(codes.shape))
    up_to = counts[MISSING + 1 :].cumsum(dim=0)
    return 1 + (2 * up_to < up_to[-1]).sum(dim=0), int(codes.max())
