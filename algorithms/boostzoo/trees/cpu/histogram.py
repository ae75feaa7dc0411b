"""Sums of the entries' amounts, slot by slot.

A histogram is `sums` (slots, width). Two sums are added as one int64, and a whole block of them is
quick to clear or subtract. More are padded to whole vectors, and then `seen` flags the slots in
use: only those are ever visited, so a small node costs little however many bins there are.
"""

import numpy as np

from boostzoo.runtime.compiled import inlined, inner
from boostzoo.trees.cpu.lanes import (
    LANES,
    WORD,
    add_one,
    any_lane,
    flag_word,
    load,
    load_pair,
    load_signed,
    lowest_bit,
    pair_word,
    prefetch,
    spread,
    store,
    store_pair,
)
from boostzoo.trees.cpu.layout import BLOCK_HIT, BLOCK_SLOT, STRIDE, Layout

ONE_SUM = 2  # the columns of a table of amounts whose entries each add to one sum
LOW_HALF = 0xFFFFFFFF
_AHEAD = 16  # entries; far enough for their rows to arrive from memory in time


def padded(width: int) -> int:
    return 2 if width <= 2 else -(-width // LANES) * LANES


@inlined
def add_slot(sums: np.ndarray, slot: int, total: np.ndarray) -> None:
    width = len(total)
    if width == 2:
        store_pair(total, 0, load_pair(total, 0) + load_pair(sums, slot))
    else:
        for lane in range(0, width, LANES):
            store(total, lane, load(total, lane) + load(sums, slot * width + lane))


@inlined
def clear_slot(sums: np.ndarray, slot: int, width: int) -> None:
    if width == 2:
        store_pair(sums, slot, 0)
    else:
        for lane in range(0, width, LANES):
            store(sums, slot * width + lane, spread(0))


@inner
def list_filled(sums: np.ndarray, seen: np.ndarray, first: int, stop: int, room: np.ndarray) -> int:
    """Write the slots in use from `first` to `stop`, in order, to `room`, and count them."""
    count = 0
    for start in range(first, stop, WORD):
        word = pair_word(sums, start) if sums.shape[1] == 2 else flag_word(seen, start)
        if word == -1:
            for slot in range(WORD):
                room[np.uint64(count + slot)] = start + slot
            count, word = count + WORD, 0
        while word:
            room[np.uint64(count)] = start + lowest_bit(word)
            count += 1
            word &= word - 1
    return count


@inlined
def _hits_of(
    entries: np.ndarray, i: int, hits: np.ndarray, starts: np.ndarray, first: int, stride: int
) -> tuple[int, int]:
    """The span of `hits` that belongs to entry i. It sends for those of a later entry, too."""
    last, row = len(entries) - 1, entries[i] & LOW_HALF
    coming = entries[np.uint64(min(i + _AHEAD, last))] & LOW_HALF
    if stride:
        prefetch(hits, first + coming * stride)
        prefetch(hits, first + coming * stride + stride - 1)
        return np.uint64(first + row * stride), np.uint64(first + row * stride + stride)
    prefetch(starts, entries[np.uint64(min(i + 2 * _AHEAD, last))] & LOW_HALF)
    prefetch(hits, starts[coming])
    prefetch(hits, starts[coming] + 32)
    return np.uint64(starts[row]), np.uint64(starts[row + 1])


@inner
def fill(
    layout: Layout,
    block: int,
    entries: np.ndarray,
    amounts: np.ndarray,
    sums: np.ndarray,
    seen: np.ndarray,
    room: np.ndarray,
) -> None:
    """Make one block of a histogram that of `entries`."""
    span = slice(layout.blocks[block, BLOCK_SLOT], layout.blocks[block + 1, BLOCK_SLOT])
    sums, seen, width = sums[span], seen[span], sums.shape[1]
    hits, starts = layout.hits, layout.starts[block]
    first, stride = layout.blocks[block, BLOCK_HIT], layout.blocks[block, STRIDE]
    if width == 2:
        for slot in range(len(sums)):
            store_pair(sums, slot, 0)
        for i in range(len(entries)):
            amount = entries[i] >> 32
            both = max(amount, 0) << 32 | max(-amount, 0)
            start, stop = _hits_of(entries, i, hits, starts, first, stride)
            for hit in range(start, stop):
                store_pair(sums, hits[hit], load_pair(sums, hits[hit]) + both)
        return

    for slot in room[: list_filled(sums, seen, np.int64(0), len(sums), room)]:
        clear_slot(sums, slot, width)
        seen[slot] = 0
    # With many entries, it is quicker to look for the slots in use afterwards than to flag them.
    per_entry = stride or (starts[-1] - starts[0]) // (len(starts) - 1)
    flags_now = len(entries) * per_entry < len(sums) * width // 4
    for i in range(len(entries)):
        coming = entries[np.uint64(min(i + _AHEAD, len(entries) - 1))] >> 32
        prefetch(amounts, (coming - 1) * amounts.shape[1])
        prefetch(amounts, coming * amounts.shape[1] - 1)
        own = amounts[np.uint64((entries[i] >> 32) - 1)]
        start, stop = _hits_of(entries, i, hits, starts, first, stride)
        if len(own) == ONE_SUM:
            column, amount = own[0], own[1]
            for hit in range(start, stop):
                add_one(sums, hits[hit] * width + column, amount)
        else:
            for lane in range(0, width, LANES):
                vector = load_signed(own, lane >> 1)
                for hit in range(start, stop):
                    at = hits[hit] * width + lane
                    store(sums, at, load(sums, at) + vector)
        if flags_now:
            for hit in range(start, stop):
                seen[hits[hit]] = 1
    for slot in range(0 if flags_now else len(sums)):
        used = False
        for lane in range(0, width, LANES):
            used |= any_lane(load(sums, slot * width + lane))
        seen[slot] = used


@inner
def merge(slots: np.ndarray, part: np.ndarray, sums: np.ndarray, seen: np.ndarray) -> None:
    """Add the histogram of some of a node's entries, which fill `slots`, to that of others."""
    for slot in slots:
        add_slot(part, slot, sums[slot])
        seen[slot] = 1


@inner
def subtract(slots: np.ndarray, child: np.ndarray, sums: np.ndarray, seen: np.ndarray) -> None:
    """Turn a parent's histogram into its other child's. `slots` are those that `child` fills."""
    width = sums.shape[1]
    if width == 2:
        for slot in range(np.int64(slots[0]), slots[-1] + 1):
            store_pair(sums, slot, load_pair(sums, slot) - load_pair(child, slot))
        return
    for slot in slots:
        left_over = False
        for lane in range(0, width, LANES):
            at = slot * width + lane
            rest = load(sums, at) - load(child, at)
            store(sums, at, rest)
            left_over |= any_lane(rest)
        seen[slot] = left_over
