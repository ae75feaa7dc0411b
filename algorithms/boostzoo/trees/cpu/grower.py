"""Grows trees on one table, and keeps the memory that they need."""

import math
import threading

import numpy as np

from boostzoo.runtime.compiled import thread_pool
from boostzoo.trees import criteria
from boostzoo.trees.backend import Entries, Growth
from boostzoo.trees.codes import SparseCodes
from boostzoo.trees.cpu.cuts import scratch_rows
from boostzoo.trees.cpu.entries import amounts_shape, round_entries
from boostzoo.trees.cpu.growing import SUBTREES_A_THREAD, Workspace, grow_alone, grow_together
from boostzoo.trees.cpu.histogram import padded
from boostzoo.trees.cpu.lanes import LANES
from boostzoo.trees.cpu.layout import BLOCK_SLOT, FIRST_SLOT, lay_out
from boostzoo.trees.cpu.subsets import Rules
from boostzoo.trees.cpu.table import as_table
from boostzoo.trees.nodes import Splits

_WORTH_THREADS = 50_000  # values to add at the root; below this, waking the threads costs more
_TEAM_BYTES = 1 << 28  # of one histogram for each thread; each needs a dozen or so


class CpuGrower:
    def __init__(
        self,
        codes: np.ndarray | SparseCodes,
        n_categories: np.ndarray,
        criterion: criteria.Criterion,
        threads: int,
    ) -> None:
        self.table, self.criterion, self.width = as_table(codes), criterion, padded(criterion.width)
        if math.prod(codes.shape) < _WORTH_THREADS:
            threads = 1
        self.layout = lay_out(self.table, len(codes), n_categories, self.width, threads)
        self.hits_a_row, self.most_codes = (
            len(self.layout.hits) / len(codes),
            n_categories.max() + 1,
        )
        size = 4 * self.width * max(1, self.layout.slots.shape[1])
        if size > criteria.MAX_HISTOGRAM_BYTES:
            raise ValueError(
                f"{codes.shape[1]:,} features with this many classes need over 1 GiB for one "
                "histogram, which is the limit. Lower max_bins or drop features."
            )
        self.threads = max(1, min(threads, _TEAM_BYTES // size))
        firsts = self.layout.features[n_categories > 0, FIRST_SLOT]
        self.first_category = int(firsts.min(initial=self.layout.slots.shape[1]))
        self._memory = _Memory()

    def grow(self, entries: Entries, max_depth: int, smoothing: float, seed: int) -> Growth:
        n, paired = len(entries.weights), isinstance(self.criterion, criteria.Signs)
        space, packed, amounts = self._reserve(entries, min(max_depth, n.bit_length()) + 1)
        rounded = round_entries(entries, paired, self.width, packed[:n], amounts, self.threads)
        row = smoothing * rounded.typical
        rules = Rules(max_depth, paired, self.first_category, row, criteria.PRIOR_ROWS * row)
        packed = packed[: 2 * rounded.count]
        given = self.table, self.layout, space, rules, packed, amounts, rounded.total, seed
        if self.threads > 1 and rounded.count * self.hits_a_row >= _WORTH_THREADS:
            with thread_pool(self.threads) as free:
                nodes, sets, depths, totals = (grow_together if free else grow_alone)(*given)
        else:
            nodes, sets, depths, totals = grow_alone(*given)
        splits = Splits(nodes, sets, int(depths[-1]))
        return Growth(splits, depths, totals[:, : self.criterion.width], rounded.scale)

    def _reserve(self, entries: Entries, height: int) -> tuple[Workspace, np.ndarray, np.ndarray]:
        """This thread's workspace, and room for packed entries and their amounts."""
        memory, n = self._memory, len(entries.weights)
        if memory.space is None or memory.space.stacks.shape[2] < height:
            memory.space = self._new_space(height)
        if len(memory.packed) < 2 * n:
            memory.packed = np.empty(2 * n, np.int64)
        rows, columns = amounts_shape(entries, self.width)
        if len(memory.amounts) < rows or memory.amounts.shape[1] != columns:
            memory.amounts = _aligned((rows, columns), np.int32)
        return memory.space, memory.packed, memory.amounts[:rows]

    def _new_space(self, height: int) -> Workspace:
        threads, n_slots = self.threads, self.layout.slots.shape[1]
        shared = threads * SUBTREES_A_THREAD if threads > 1 else 1
        count = shared + threads * (height - 1)
        stacks = np.zeros((threads, 2, height), np.int64)
        stacks[:, 1, 1:] = np.arange(shared, count).reshape(threads, -1)
        widest = max(scratch_rows(self.width), np.diff(self.layout.blocks[:, BLOCK_SLOT]).max())
        return Workspace(
            sums=_aligned((count, n_slots, self.width), np.int32),
            seen=_aligned((count, n_slots), np.uint8),
            in_set=np.zeros((count, n_slots), np.uint8),
            splits=_aligned((count, len(self.layout.starts), 8), np.float64),
            stacks=stacks,
            slots=np.empty((threads, widest), np.uint32),
            steps=np.empty((threads, widest), np.int32),
            labels=np.empty((threads, self.width + LANES), np.uint32),
            floats=np.empty((threads, 2, widest), np.float32),
            scratch=_aligned((threads, scratch_rows(self.width), self.width), np.int32),
            marks=np.zeros((threads, self.most_codes), np.uint8),
        )


class _Memory(threading.local):
    space: Workspace | None = None
    packed = np.zeros(0, np.int64)
    amounts = np.zeros((0, 0), np.int32)


def _aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)
