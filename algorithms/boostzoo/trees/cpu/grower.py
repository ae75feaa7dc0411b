"""Grow one tree, depth first.

Only the smaller child of a split is summed from its rows. The larger takes over the parent's
histogram, less its sibling's, so the histograms form a stack no deeper than log2(entries).
"""

import copy
from typing import Any, NamedTuple

import numpy as np
from numba import prange

from boostzoo.runtime.compiled import inlined, inner, inner_parallel, kernel, thread_pool
from boostzoo.trees.binning import MISSING
from boostzoo.trees.cpu import layout as slot_table
from boostzoo.trees.cpu.histogram import (
    Entries,
    add_entries,
    add_row,
    add_total,
    clear,
    list_seen,
    subtract,
)
from boostzoo.trees.cpu.lanes import LANES, prefetch
from boostzoo.trees.cpu.layout import Layout, lay_out
from boostzoo.trees.cpu.splitting import (
    GAIN,
    LUCK,
    NO_SPLIT,
    SLOT,
    TAKES_MISSING,
    find_split,
    is_mixed,
)
from boostzoo.trees.tree import CUT, FEATURE, LEFT, MISSING_LEFT, goes_right

MAX_HISTOGRAM_BYTES = 1 << 30
_WORTH_THREADS = 12_000  # histogram updates; below this, waking the threads costs more
_AHEAD = 32  # entries
_SCAN_COST = 6  # of a slot, in histogram updates


class Workspace(NamedTuple):
    """Memory that every round reuses. The first axis of a stack is the height on it."""

    sums: np.ndarray  # stack of (slots, width)
    seen: np.ndarray  # stack of (slots,)
    splits: np.ndarray  # stack of (blocks, 8): each block's best split, on a cache line of its own
    slots: np.ndarray  # (slots,) room for lists of slots
    scratch: np.ndarray  # (blocks, rows, width)


class Growth(NamedTuple):
    nodes: np.ndarray  # as in `Tree`
    depths: np.ndarray  # (nodes,)
    totals: np.ndarray  # (nodes, width) the sum of each node's entries

    @property
    def depth(self) -> int:
        return int(self.depths.max())


class Grower:
    """Grows trees on one table of codes, with `n_sums` statistics per entry."""

    def __init__(self, codes: np.ndarray, n_sums: int, threads: int) -> None:
        self.table, self.codes, self.threads = codes, codes.T, threads
        self.width = -(-n_sums // LANES) * LANES
        self.layout = lay_out(self.codes, self.width, threads)
        if 4 * len(self.layout.slots) * self.width > MAX_HISTOGRAM_BYTES:
            raise ValueError(
                f"{len(self.codes):,} features with this many classes need over 1 GiB for one "
                "histogram, which is the limit. Lower max_bins or drop features."
            )
        self.space = self._new_space()

    def twin(self) -> "Grower":
        """A grower on the same codes, for another thread."""
        twin = copy.copy(self)
        twin.space = self._new_space()
        return twin

    def _new_space(self) -> Workspace:
        n_slots, n_blocks, height = len(self.layout.slots), len(self.layout.starts), 34
        return Workspace(
            sums=np.empty((0, n_slots, self.width), np.int32),
            seen=np.empty((0, n_slots), np.uint8),
            splits=_aligned((height, n_blocks, 8), np.float64),
            slots=np.empty(n_slots, np.uint32),
            scratch=_aligned((n_blocks, 32, self.width), np.int32),
        )

    def grow(self, entries: Entries, paired: bool, max_depth: int, seed: int) -> Growth:
        height = min(max_depth, len(entries.rows).bit_length()) + 1
        if height > len(self.space.sums):
            self.space = self.space._replace(
                sums=_aligned((height, *self.space.sums.shape[1:]), np.int32),
                seen=_aligned((height, self.space.seen.shape[1]), np.uint8),
            )
        with thread_pool(min(self.threads, len(self.layout.starts))) as threaded:
            grown = _grow(
                self.codes, self.layout, self.space, entries, paired, max_depth, seed, threaded
            )
        return Growth(*grown)


def _aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


@kernel()
def _grow(
    codes: np.ndarray,
    layout: Layout,
    space: Workspace,
    entries: Entries,
    paired: bool,
    max_depth: int,
    seed: int,
    threaded: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n = len(entries.rows)
    capacity = min(2 * n + 1, 2 << min(max_depth, 32))
    nodes, depths = np.empty((capacity, 4), np.uint32), np.empty(capacity, np.int64)
    totals = np.empty((capacity, space.sums.shape[2]), np.int32)
    order, spare = np.empty(n, np.uint32), np.empty(n, np.uint32)
    spans = np.empty((capacity, 2), np.int64)  # each node's part of `order`
    stack = np.empty(len(space.sums) + 1, np.int64)
    hits_per_entry = len(layout.hits) / codes.shape[1]
    cost_per_hit = 1 + entries.amounts.shape[1] // LANES
    for entry in range(n):
        order[entry] = entry

    # The root enters as the smaller child of a parent that does not exist.
    _add_leaf(0, 0, 0, n, nodes, depths, spans, totals)
    add_total(entries, totals[0])
    n_nodes, top, small, large = 1, -1, 0, 0
    while True:
        rows = order[spans[small, 0] : spans[small, 1]]
        can_grow = depths[small] < max_depth
        small_open = small if can_grow and is_mixed(totals[small], paired) else -1
        large_open = large if can_grow and top >= 0 and is_mixed(totals[large], paired) else -1
        if max(small_open, large_open) >= 0:
            job = (top + 1, small_open, large_open, paired, seed)
            to_scan = min((spans[large, 1] - spans[large, 0]) * hits_per_entry, len(layout.slots))
            work = (len(rows) * hits_per_entry + _SCAN_COST * to_scan) * cost_per_hit
            if threaded and work > _WORTH_THREADS:
                _search_in_parallel(layout, space, entries, rows, totals, job)
            else:
                for block in range(len(layout.starts)):
                    _search(block, layout, space, entries, rows, totals, job)
            stack[top], stack[top + 1] = large, small
            top += 1
        else:
            top -= 1

        while top >= 0 and space.splits[top, _best_block(space.splits[top]), GAIN] == NO_SPLIT:
            top -= 1
        if top < 0:
            return nodes[:n_nodes].copy(), depths[:n_nodes], totals[:n_nodes]

        node, left, right = stack[top], n_nodes, n_nodes + 1
        start, stop = spans[node, 0], spans[node, 1]
        split = space.splits[top, _best_block(space.splits[top])]
        _describe(split, layout.slots[int(split[SLOT])], left, nodes[node])
        middle = start + _partition(nodes[node], codes, entries.rows, order[start:stop], spare)
        _add_leaf(left, depths[node] + 1, start, middle, nodes, depths, spans, totals)
        _add_leaf(right, depths[node] + 1, middle, stop, nodes, depths, spans, totals)
        n_nodes += 2
        small, large = (left, right) if middle - start <= stop - middle else (right, left)
        _share_out(split, layout.slots, space.sums[top], node, left, totals)
        if not _met_missing(split, layout, space.seen[top]):
            nodes[node, MISSING_LEFT] = large == left


@inner
def _add_leaf(
    node: int,
    depth: int,
    start: int,
    stop: int,
    nodes: np.ndarray,
    depths: np.ndarray,
    spans: np.ndarray,
    totals: np.ndarray,
) -> None:
    nodes[node, FEATURE], nodes[node, CUT] = 0, MISSING
    nodes[node, MISSING_LEFT], nodes[node, LEFT] = 0, node
    depths[node], spans[node, 0], spans[node, 1] = depth, start, stop
    for column in range(totals.shape[1]):
        totals[node, column] = 0


@inner
def _search(
    block: int,
    layout: Layout,
    space: Workspace,
    entries: Entries,
    rows: np.ndarray,
    totals: np.ndarray,
    job: tuple[int, int, int, bool, int],
) -> None:
    """Give the compiler the usual widths as constants, which rids the hot loops of inner loops."""
    width = totals.shape[1]
    if width == LANES:
        _search_at(np.int64(LANES), block, layout, space, entries, rows, totals, job)
    elif width == 2 * LANES:
        _search_at(np.int64(2 * LANES), block, layout, space, entries, rows, totals, job)
    elif width == 3 * LANES:
        _search_at(np.int64(3 * LANES), block, layout, space, entries, rows, totals, job)
    else:
        _search_at(width, block, layout, space, entries, rows, totals, job)


@inlined
def _search_at(
    width: int,
    block: int,
    layout: Layout,
    space: Workspace,
    entries: Entries,
    rows: np.ndarray,
    totals: np.ndarray,
    job: tuple[int, int, int, bool, int],
) -> None:
    """Within one block, build two siblings' histograms and find the best split of each."""
    top, small, large, paired, seed = job
    sums, seen, room = space.sums[top], space.seen[top], space.slots[layout.blocks[block] :]
    clear(room[: list_seen(layout, block, seen, room)], sums, seen, width)
    add_entries(layout, block, entries, rows, sums, seen, width)
    slots = room[: list_seen(layout, block, seen, room)]
    for height in range(top, max(top - 2, -1), -1):
        node, best = small if height == top else large, space.splits[height, block]
        best[GAIN] = NO_SPLIT
        if node < 0:
            continue
        if height < top:
            subtract(slots, sums, space.sums[height], space.seen[height], width)
            slots = room[: list_seen(layout, block, space.seen[height], room)]
        salt, scratch = (seed << 24) + node, space.scratch[block]
        find_split(
            layout.slots,
            slots,
            space.sums[height],
            totals[node],
            width,
            paired,
            salt,
            scratch,
            best,
        )


@inner_parallel
def _search_in_parallel(
    layout: Layout,
    space: Workspace,
    entries: Entries,
    rows: np.ndarray,
    totals: np.ndarray,
    job: tuple[int, int, int, bool, int],
) -> None:
    for block in prange(len(layout.starts)):
        _search(np.int64(block), layout, space, entries, rows, totals, job)


@inner
def _best_block(splits: np.ndarray) -> int:
    best = 0
    for block in range(1, len(splits)):
        if (splits[block, GAIN], splits[block, LUCK]) > (splits[best, GAIN], splits[best, LUCK]):
            best = block
    return best


@inner
def _describe(split: np.ndarray, slot: np.ndarray, left: int, node: np.ndarray) -> None:
    node[FEATURE], node[CUT], node[LEFT] = slot[slot_table.FEATURE], slot[slot_table.CUT], left
    run = slot[slot_table.RUN] % 3
    summed_left = run == slot_table.RISING
    node[MISSING_LEFT] = run != slot_table.ONLY_MISSING and summed_left == split[TAKES_MISSING]


@inner
def _share_out(
    split: np.ndarray, slots: np.ndarray, sums: np.ndarray, node: int, left: int, totals: np.ndarray
) -> None:
    """The children's totals, from their parent's histogram, which spares a pass over the rows."""
    slot = int(split[SLOT])
    run, missing = slots[slot, slot_table.RUN], slots[slot, slot_table.MISSING_SLOT]
    summed, rest = (left, left + 1) if run % 3 == slot_table.RISING else (left + 1, left)
    if split[TAKES_MISSING]:
        add_row(sums, missing, totals[summed])
    while slot >= 0 and slots[slot, slot_table.RUN] == run:
        add_row(sums, slot, totals[summed])
        slot -= 1
    for column in range(totals.shape[1]):
        totals[rest, column] = totals[node, column] - totals[summed, column]


@inner
def _met_missing(split: np.ndarray, layout: Layout, seen: np.ndarray) -> bool:
    slot = layout.slots[int(split[SLOT])]
    missing = slot[slot_table.MISSING_SLOT]
    return slot[slot_table.RUN] % 3 == slot_table.ONLY_MISSING or (missing >= 0 and seen[missing])


@inner
def _partition(
    node: np.ndarray, codes: np.ndarray, rows: np.ndarray, order: np.ndarray, spare: np.ndarray
) -> int:
    """Move the left child's entries to the front, count them, and centre the node's cut."""
    column, cut, missing_left = codes[node[FEATURE]], np.int64(node[CUT]), node[MISSING_LEFT]
    n_left = n_right = 0
    below, above = -1, MISSING
    for i in range(len(order)):
        if i + 2 * _AHEAD < len(order):
            prefetch(rows, order[i + 2 * _AHEAD])
            prefetch(column, rows[order[i + _AHEAD]])
        entry = order[i]
        code: Any = np.int64(column[rows[entry]])
        right = goes_right(code, cut, missing_left)
        order[np.uint64(n_left)] = spare[np.uint64(n_right)] = entry
        n_left, n_right = n_left + 1 - right, n_right + right
        below = max(below, code | -(code > cut))
        above = min(above, code | (MISSING * (code <= cut)))
    for i in range(n_right):
        order[n_left + i] = spare[i]
    if below >= 0 and above < MISSING:
        node[CUT] = (below + above - 1) // 2
    return n_left
