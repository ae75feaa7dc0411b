"""Sums of the rows' statistics, slot by slot.

Statistics are integers, so sums and differences are exact and no order of work changes them.
A histogram is `sums` (slots, width) with a flag per slot in `seen`; only flagged slots are ever
visited, so a small node costs little however many bins there are.
"""

from typing import NamedTuple

import numpy as np

from boostzoo.runtime.compiled import inlined, inner
from boostzoo.trees.cpu.lanes import (
    LANES,
    WORD,
    add_one,
    any_lane,
    flag_word,
    load,
    lowest_bit,
    prefetch,
    spread,
    store,
)
from boostzoo.trees.cpu.layout import Layout

_AHEAD = 12  # entries; far enough for their rows to arrive from memory in time


class Entries(NamedTuple):
    """What a tree is grown on. Entry i adds `amounts[i]` to the sums that `rows[i]` falls in.

    With one amount per entry, `columns[i]` says which sum takes it. Otherwise there is an amount
    for every sum, and `columns` is unused.
    """

    rows: np.ndarray
    columns: np.ndarray
    amounts: np.ndarray


@inlined
def add_entries(
    layout: Layout,
    block: int,
    entries: Entries,
    chosen: np.ndarray,
    sums: np.ndarray,
    seen: np.ndarray,
    width: int,
) -> None:
    """Add the `chosen` entries to one block of a histogram."""
    first, starts, hits = layout.blocks[block], layout.starts[block], layout.hits
    sums, seen = sums[first:], seen[first:]
    for i in range(len(chosen)):
        if i + 3 * _AHEAD < len(chosen):
            prefetch(entries.rows, chosen[i + 3 * _AHEAD])
            prefetch(starts, entries.rows[chosen[i + 2 * _AHEAD]])
            coming = starts[entries.rows[chosen[i + _AHEAD]]]
            prefetch(hits, coming)
            prefetch(hits, coming + 32)
            prefetch(entries.columns, chosen[i + _AHEAD])
            prefetch(entries.amounts, chosen[i + _AHEAD] * entries.amounts.shape[1])
        entry = chosen[i]
        row = entries.rows[entry]
        start, stop = np.uint64(starts[row]), np.uint64(starts[row + 1])
        if entries.amounts.shape[1] == 1:
            column, amount = entries.columns[entry], entries.amounts[entry, 0]
            for hit in range(start, stop):
                slot = hits[hit]
                add_one(sums, slot * width + column, amount)
                seen[slot] = 1
        else:
            for hit in range(start, stop):
                slot = hits[hit]
                for lane in range(0, width, LANES):
                    at, amounts = slot * width + lane, load(entries.amounts, entry * width + lane)
                    store(sums, at, load(sums, at) + amounts)
                seen[slot] = 1


@inner
def add_total(entries: Entries, total: np.ndarray) -> None:
    for entry in range(len(entries.rows)):
        if entries.amounts.shape[1] == 1:
            total[entries.columns[entry]] += entries.amounts[entry, 0]
        else:
            add_row(entries.amounts, entry, total)


@inlined
def add_row(table: np.ndarray, row: int, total: np.ndarray) -> None:
    for lane in range(0, len(total), LANES):
        store(total, lane, load(total, lane) + load(table, row * len(total) + lane))


@inner
def list_seen(layout: Layout, block: int, seen: np.ndarray, room: np.ndarray) -> int:
    """Write a block's flagged slots, in order, to `room`, and count them."""
    count = 0
    for start in range(layout.blocks[block], layout.blocks[block + 1], WORD):
        word = flag_word(seen, start)
        while word:
            room[np.uint64(count)] = start + lowest_bit(word)
            count += 1
            word &= word - 1
    return count


@inlined
def clear(slots: np.ndarray, sums: np.ndarray, seen: np.ndarray, width: int) -> None:
    for slot in slots:
        for lane in range(0, width, LANES):
            store(sums, slot * width + lane, spread(0))
        seen[slot] = 0


@inlined
def subtract(
    slots: np.ndarray, child: np.ndarray, sums: np.ndarray, seen: np.ndarray, width: int
) -> None:
    """Turn a parent's histogram into its other child's."""
    for slot in slots:
        left_over = False
        for lane in range(0, width, LANES):
            at = slot * width + lane
            rest = load(sums, at) - load(child, at)
            store(sums, at, rest)
            left_over |= any_lane(rest)
        seen[slot] = left_over
