"""Where each code lives in a histogram, and which of those slots each row falls in.

An ordered feature's slots form runs, along which a running sum is always one side of a split.
Where that saves enough work, its commonest bin gets no slot: its sum is whatever the others leave
of the node's total. The bins below it are then one run, rising, and those above it another,
falling. Gaps are a run of their own. A categorical feature is one run, after all the ordered ones.
Features are grouped in blocks, each small enough to stay in cache.
"""

from typing import NamedTuple

import numpy as np

from boostzoo.runtime.compiled import kernel
from boostzoo.trees.codes import MAX_BINS, MISSING
from boostzoo.trees.cpu.lanes import WORD
from boostzoo.trees.cpu.table import Table, is_sparse

# Rows of `Layout.slots`. GAP_SLOT is that of the feature's gaps, or -1.
RUN, SLOT_CODE, GAP_SLOT = range(3)
# A slot's run is 4 * feature + one of these.
RISING, FALLING, GAPS, CATEGORIES = range(4)
# Columns of `Layout.features`. UNLISTED is the code that has no slot.
FIRST_SLOT, N_SLOTS, UNLISTED, MEDIAN, N_CODES = range(5)
ALL_LISTED = MAX_BINS + 1
# Columns of `Layout.blocks`. If every row has STRIDE hits, `starts` is not needed.
BLOCK_SLOT, BLOCK_HIT, STRIDE = range(3)

_BLOCK_BYTES = 1 << 18
_NARROW_BLOCK_BYTES = 1 << 15  # with two sums, a block can fit the nearest cache
_LEAST_HITS = 8  # per row and block; with fewer, finding the row costs more than adding it
_TALL = 300  # hits a slot, past which threads do better to share out rows than blocks
_MOST_SLOTS = 1 << 15  # in a block of several features, besides those of its first


class Layout(NamedTuple):
    slots: np.ndarray  # (3, slots)
    features: np.ndarray  # (features, 5)
    blocks: np.ndarray  # (blocks + 1, 3); each starts at a slot that is a multiple of WORD
    starts: np.ndarray  # (blocks, rows + 1) where each row's part of `hits` starts, or empty
    hits: np.ndarray  # the slots that rows fall in, counted from the start of their block


def lay_out(
    table: Table, n_rows: int, n_categories: np.ndarray, width: int, threads: int
) -> Layout:
    """Arrange a table for histograms with `width` sums in each slot."""
    features = np.zeros((len(n_categories), 5), np.int64)
    firsts, counts = _count_codes(table, n_rows, n_categories, features)
    n_hits = _choose_unlisted(table, n_rows, n_categories, firsts, counts, features)
    order = np.argsort(n_categories > 0, kind="stable")
    block_of = np.empty_like(order)
    block_of[order] = _group(features[order, N_SLOTS], n_hits[order], n_rows, width, threads)

    blocks = np.zeros((block_of.max() + 2, 3), np.int64)
    used = np.bincount(block_of, features[:, N_SLOTS]).astype(int)
    blocks[1:, BLOCK_SLOT] = np.cumsum(-(-used // WORD) * WORD)
    blocks[1:, BLOCK_HIT] = np.cumsum(np.bincount(block_of, n_hits))
    is_regular = not is_sparse.py_func(table) and (n_hits == n_rows).all()
    if is_regular:
        blocks[:-1, STRIDE] = np.bincount(block_of)
    slots = np.zeros((3, blocks[-1, BLOCK_SLOT]), np.int32)
    starts = np.zeros((len(used), 0 if is_regular else n_rows + 1), np.int64)
    layout = Layout(slots, features, blocks, starts, np.empty(n_hits.sum() + 1, np.uint16))
    slot_of = _number_slots(layout, order, block_of, n_categories, firsts, counts)
    _list_hits(layout, table, n_rows, order, block_of, firsts, slot_of)
    return layout


def _group(
    n_slots: np.ndarray, n_hits: np.ndarray, n_rows: int, width: int, threads: int
) -> np.ndarray:
    """Each feature's block. They get equal shares of the slots and of the rows' hits."""
    all_slots, all_hits = max(1, int(n_slots.sum())), max(1, int(n_hits.sum()))
    block_bytes = _NARROW_BLOCK_BYTES if width == 2 else _BLOCK_BYTES
    n_blocks = 1 + min(4 * width * all_slots // block_bytes, all_hits // n_rows // _LEAST_HITS)
    if n_blocks > threads or all_hits < _TALL * all_slots:
        n_blocks += -n_blocks % threads
    load = n_slots / all_slots + n_hits / all_hits
    share = ((np.cumsum(load) - load / 2) * n_blocks / 2).astype(int).clip(max=n_blocks - 1)
    is_huge = n_slots > _MOST_SLOTS
    keys = share + np.cumsum(n_slots) // _MOST_SLOTS + np.cumsum(is_huge) - is_huge
    return np.cumsum(np.diff(keys, prepend=keys[0]) > 0)


@kernel()
def _count_codes(
    table: Table, n_rows: int, n_categories: np.ndarray, features: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows with each code, a feature after another, and where each feature starts."""
    for feature in range(len(features)):
        highest = np.uint16(n_categories[feature])
        if is_sparse(table):
            highest = table.zeros[feature]
        else:
            column = table.columns[feature]
            for row in range(n_rows):
                highest = max(highest, column[row])
        features[feature, N_CODES] = highest + 1
    for at in range(len(table.stored)):
        feature = table.features[at]
        features[feature, N_CODES] = max(features[feature, N_CODES], table.stored[at] + 1)
    firsts = np.zeros(len(features) + 1, np.int64)
    for feature in range(len(features)):
        firsts[feature + 1] = firsts[feature] + features[feature, N_CODES]

    counts = np.zeros(firsts[-1], np.int64)
    for feature in range(len(features)):
        own = counts[firsts[feature] :]
        if is_sparse(table):
            own[table.zeros[feature]] = n_rows
        else:
            for code in table.columns[feature]:
                own[code] += 1
    for at in range(len(table.stored)):
        feature = table.features[at]
        counts[firsts[feature] + table.stored[at]] += 1
        counts[firsts[feature] + table.zeros[feature]] -= 1
    return firsts, counts


@kernel()
def _choose_unlisted(
    table: Table,
    n_rows: int,
    n_categories: np.ndarray,
    firsts: np.ndarray,
    counts: np.ndarray,
    features: np.ndarray,
) -> np.ndarray:
    """Fill in the features' medians, unlisted codes and sizes, and count each one's hits."""
    saved = 0
    for feature in range(len(features)):
        own, commonest, below = counts[firsts[feature] : firsts[feature + 1]], ALL_LISTED, 0
        for code in range(1, 1 if n_categories[feature] else len(own)):
            if commonest == ALL_LISTED or own[code] > own[commonest]:
                commonest = code
            if 2 * below < n_rows - own[MISSING]:
                features[feature, MEDIAN] = code
            below += own[code]
        features[feature, UNLISTED] = table.zeros[feature] if is_sparse(table) else commonest
        saved += 0 if commonest == ALL_LISTED else own[commonest]

    # Rows of unequal length cost the processor a wrong guess each.
    list_all = not is_sparse(table) and saved / n_rows < _LEAST_HITS + len(features) / 10
    n_hits = np.zeros(len(features), np.int64)
    for feature in range(len(features)):
        own = counts[firsts[feature] : firsts[feature + 1]]
        if list_all:
            features[feature, UNLISTED] = ALL_LISTED
        elif features[feature, UNLISTED] != ALL_LISTED:
            own[features[feature, UNLISTED]] = 0
        for count in own:
            features[feature, N_SLOTS] += count > 0
            n_hits[feature] += count
    return n_hits


@kernel()
def _number_slots(
    layout: Layout,
    order: np.ndarray,
    block_of: np.ndarray,
    n_categories: np.ndarray,
    firsts: np.ndarray,
    counts: np.ndarray,
) -> np.ndarray:
    """Describe every slot. Gives each code's slot in its block, or -1, in step with `counts`."""
    slot_of, slot = np.full(len(counts), -1, np.int32), 0
    for feature in order:
        first, block_slot = firsts[feature], layout.blocks[block_of[feature], BLOCK_SLOT]
        slot = layout.features[feature, FIRST_SLOT] = max(slot, block_slot)
        n_codes, unlisted = layout.features[feature, N_CODES], layout.features[feature, UNLISTED]
        gap_slot = slot if counts[first + MISSING] else -1
        for step in range(n_codes):
            if n_categories[feature]:
                kind, code = CATEGORIES, step
            elif step == MISSING:
                kind, code = GAPS, step
            elif step < unlisted:
                kind, code = RISING, step
            else:
                kind, code = FALLING, n_codes - 1 - (step - unlisted)
            if counts[first + code]:
                layout.slots[RUN, slot], layout.slots[SLOT_CODE, slot] = 4 * feature + kind, code
                layout.slots[GAP_SLOT, slot] = gap_slot if kind <= FALLING else -1
                slot_of[first + code] = slot - block_slot
                slot += 1
    return slot_of


@kernel()
def _list_hits(
    layout: Layout,
    table: Table,
    n_rows: int,
    order: np.ndarray,
    block_of: np.ndarray,
    firsts: np.ndarray,
    slot_of: np.ndarray,
) -> None:
    hits, starts, n_blocks = layout.hits, layout.starts, len(layout.starts)
    if is_sparse(table):
        for block in range(n_blocks):
            starts[block, 0] = layout.blocks[block, BLOCK_HIT]
        for row in range(n_rows):
            for block in range(n_blocks):
                starts[block, row + 1] = starts[block, row]
            for at in range(table.starts[row], table.starts[row + 1]):
                feature = table.features[at]
                slot = slot_of[firsts[feature] + table.stored[at]]
                if slot >= 0:
                    hits[starts[block_of[feature], row + 1]] = slot
                    starts[block_of[feature], row + 1] += 1
        return

    at, stop = np.uint64(0), 0
    for block in range(n_blocks):
        start = stop
        while stop < len(order) and block_of[order[stop]] == block:
            stop += 1
        own = order[start:stop]
        for row in range(n_rows):
            if starts.shape[1]:
                starts[block, row] = at
            for i in range(len(own)):
                feature = np.uint64(own[i])
                slot = slot_of[np.uint64(firsts[feature] + table.columns[feature, row])]
                hits[at] = slot  # the next one overwrites a -1, which saves a branch
                at += np.uint64(slot >= 0)
        if starts.shape[1]:
            starts[block, n_rows] = at
