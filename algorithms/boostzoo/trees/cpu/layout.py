"""Where each bin lives in a histogram, and which of those slots each row falls in.

A feature's commonest bin gets no slot: its sum is whatever the others leave of the node's total.
The bins below it form one run of slots, rising, and the bins above it another, falling, so the
running sum along a run is always one side of a split. Missing values are a run of their own.
Features are grouped in blocks, the unit of threading, each small enough to stay in cache.
"""

from typing import NamedTuple

import numpy as np

from boostzoo.runtime.compiled import kernel
from boostzoo.trees.binning import MISSING
from boostzoo.trees.cpu.lanes import LANES, WORD

# Columns of `Layout.slots`.
RUN, FEATURE, CUT, MISSING_SLOT = range(4)
# A slot's run is 3 * feature + one of these.
RISING, FALLING, ONLY_MISSING = range(3)

_BLOCK_BYTES = 1 << 18
_LEAST_HITS = 8  # per row and block; with fewer, finding the row costs more than adding it
_WORTH_THREADS = 400_000  # hits


class Layout(NamedTuple):
    slots: np.ndarray  # (slots, 4); codes up to CUT go left, and MISSING_SLOT is -1 for none
    blocks: np.ndarray  # (blocks + 1,) the first slot of each block, a multiple of WORD
    starts: np.ndarray  # (blocks, rows + 1) where each row's part of `hits` starts
    hits: np.ndarray  # the slots that rows fall in, counted from the start of their block


def lay_out(codes: np.ndarray, width: int, threads: int) -> Layout:
    """Arrange `codes` (features, rows) for histograms with `width` sums in each slot."""
    counts = _count_codes(codes)
    commonest = counts[:, :MISSING].argmax(axis=1)
    counts[np.arange(len(counts)), commonest] = 0
    feature, code = np.nonzero(counts)
    kind = np.where(code == MISSING, ONLY_MISSING, code > commonest[feature])
    order = np.lexsort((np.where(kind == FALLING, -code, code), kind, feature))
    feature, code, kind = feature[order], code[order], kind[order]

    # Equal shares of the slots and of the rows' hits, in a number that the threads divide.
    sizes, hits = np.count_nonzero(counts, axis=1), counts.sum(axis=1)
    threads = threads if hits.sum() * (width // LANES) > _WORTH_THREADS else 1
    wanted = min(4 * width * len(code) // _BLOCK_BYTES, hits.sum() // codes.shape[1] // _LEAST_HITS)
    n_blocks = threads * (wanted // threads + 1)
    load = sizes / max(1, sizes.sum()) + hits / max(1, hits.sum())
    share = ((np.cumsum(load) - load / 2) * n_blocks / 2).astype(int)
    block_of = np.unique(share + np.cumsum(sizes) // (1 << 15), return_inverse=True)[1]
    used = np.bincount(block_of, sizes).astype(int)
    blocks = np.r_[0, np.cumsum(-(-used // WORD) * WORD)]
    local = np.arange(len(code)) - (np.cumsum(used) - used)[block_of[feature]]
    slot = local + blocks[block_of[feature]]

    missing_slot = np.full(len(counts), -1)
    missing_slot[feature[code == MISSING]] = slot[code == MISSING]
    slots = np.zeros((blocks[-1], 4), np.int32)
    slots[slot, RUN] = 3 * feature + kind
    slots[slot, FEATURE] = feature
    slots[slot, CUT] = code - (kind != RISING)
    slots[slot, MISSING_SLOT] = np.where(code == MISSING, -1, missing_slot[feature])

    local_of = np.full(counts.shape, -1, np.int32)
    local_of[feature, code] = local
    first_features = np.searchsorted(block_of, np.arange(len(used) + 1))
    starts = np.zeros((len(used), codes.shape[1] + 1), np.int64)
    all_hits = np.empty(hits.sum() + 1, np.uint16)
    _list_hits(codes, local_of, first_features, starts, all_hits)
    return Layout(slots, blocks, starts, all_hits)


@kernel()
def _count_codes(codes: np.ndarray) -> np.ndarray:
    counts = np.zeros((len(codes), MISSING + 1), np.int64)
    for feature in range(len(codes)):
        for code in codes[feature]:
            counts[feature, code] += 1
    return counts


@kernel()
def _list_hits(
    codes: np.ndarray, slot_of: np.ndarray, first: np.ndarray, starts: np.ndarray, hits: np.ndarray
) -> None:
    at = 0
    for block in range(len(starts)):
        for row in range(codes.shape[1]):
            starts[block, row] = at
            for feature in range(first[block], first[block + 1]):
                slot = slot_of[feature, codes[feature, row]]
                hits[at] = slot  # the next one overwrites a -1, which saves a branch
                at += slot >= 0
        starts[block, -1] = at
