"""Triton kernels: histograms, cuts, routing and descent.

Sums are integers, as on the CPU, so atomic additions in any order give the same tree. A histogram
is (nodes, features, codes, width). Beside it, `occupied` marks the codes that have any sums.

Arguments that change during a fit are not specialised on, so each kernel is compiled once for it.
"""

import triton
import triton.language as tl

from boostzoo.trees import nodes

_FEATURE, _CUT, _KIND, _LEFT = map(tl.constexpr, (nodes.FEATURE, nodes.CUT, nodes.KIND, nodes.LEFT))
_GAPS_LEFT, _GAPS_RIGHT = tl.constexpr(nodes.GAPS_LEFT), tl.constexpr(nodes.GAPS_RIGHT)
_BY_SET = tl.constexpr(nodes.BY_SET)


@triton.jit
def _load_amounts(
    amounts: tl.tuple,
    entry: tl.tensor,
    live: tl.tensor,
    which: tl.tensor,
    n_amounts: tl.tensor,
    SIGNED: tl.constexpr,
) -> tuple:
    """A tile (entries, which) of the amounts' sizes, and the sum that each goes to."""
    there = live[:, None] & (which < n_amounts)[None, :]
    value = tl.load(amounts.integers + entry[:, None] * n_amounts + which[None, :], there, 0)
    column = tl.load(amounts.labels + entry, live, 0)[:, None] + which[None, :]
    if SIGNED:
        column = 2 * column + (value > 0).to(tl.int32)
    return tl.abs(value), column


@triton.jit(do_not_specialize=["n_entries", "n_columns", "n_features", "n_codes", "first", "count"])
def add_entries(
    histograms: tl.tensor,
    occupied: tl.tensor,
    codes: tl.tensor,
    features: tl.tensor,
    skipped: tl.tensor,
    amounts: tl.tuple,
    places: tl.tensor,
    slots: tl.tensor,
    n_entries: tl.tensor,
    n_amounts: tl.tensor,
    n_columns: tl.tensor,
    n_features: tl.tensor,
    n_codes: tl.tensor,
    width: tl.tensor,
    first: tl.tensor,
    count: tl.tensor,
    SIGNED: tl.constexpr,
    ENTRIES: tl.constexpr,
    FEATURES: tl.constexpr,
    AMOUNTS: tl.constexpr,
) -> None:
    """Sum the entries of `count` slots from the `first`, but for each feature's `skipped` code."""
    entry = tl.program_id(0).to(tl.int64) * ENTRIES + tl.arange(0, ENTRIES)
    place = tl.load(places + entry, entry < n_entries, -1)
    slot = tl.load(slots + place, place >= 0, -1) - first
    live = (slot >= 0) & (slot < count)
    which = tl.program_id(2) * AMOUNTS + tl.arange(0, AMOUNTS)
    amount, column = _load_amounts(amounts, entry, live, which, n_amounts, SIGNED)

    feature = tl.program_id(1) * FEATURES + tl.arange(0, FEATURES)
    real = feature < n_features
    row = tl.load(amounts.rows + entry, live, 0).to(tl.int64)
    hit = live[:, None] & real[None, :]
    code = tl.load(codes + row[:, None] * n_columns + tl.load(features + feature, real, 0), hit, 0)
    hit = hit & (code != tl.load(skipped + feature, real, 0)[None, :])
    cell = (slot[:, None] * n_features + feature[None, :]) * n_codes + code
    tl.store(occupied + cell, 1, hit)
    tl.atomic_add(
        histograms + cell[:, :, None] * width + column[:, None, :],
        tl.broadcast_to(amount[:, None, :], (ENTRIES, FEATURES, AMOUNTS)),
        hit[:, :, None] & (amount != 0)[:, None, :],
        sem="relaxed",
    )


@triton.jit
def _left_sums(
    by_bin: tl.tensor, gaps: tl.tensor, whole: tl.tensor, is_median: tl.tensor
) -> tl.tensor:
    """(kinds of cut, bins): the sum to the left of each bin. The median has what is left."""
    by_bin = tl.where(is_median, whole - gaps - tl.sum(by_bin, 0), by_bin)
    gaps_left = tl.where(tl.arange(0, 2) == _GAPS_LEFT, gaps, 0)
    return (tl.cumsum(by_bin, 0) - by_bin)[None, :] + gaps_left[:, None]


@triton.jit
def _take(
    gap_cell: tl.tensor, bin_cells: tl.tensor, has_gaps: tl.tensor, filled: tl.tensor
) -> tuple:
    """Read one sum of each occupied cell, and leave zeros for the next histogram."""
    by_bin, gaps = tl.load(bin_cells, filled, 0), tl.load(gap_cell, has_gaps, 0)
    tl.debug_barrier()  # every thread reads the gaps' cell, and one clears it
    tl.store(bin_cells, 0, by_bin != 0)
    tl.store(gap_cell, 0, gaps != 0)
    return by_bin, gaps


@triton.jit
def _gains(hits: tl.tensor, base: tl.tensor, all_hits: tl.tensor, all_base: tl.tensor) -> tl.tensor:
    """One label's. A difference of integers stays exact in nearly pure nodes."""
    excess = (hits.to(tl.int64) * all_base - base.to(tl.int64) * all_hits).to(tl.float32)
    sizes = base.to(tl.float32) * (all_base - base).to(tl.float32) * all_base.to(tl.float32)
    return excess * excess / tl.maximum(sizes, 1.0)


@triton.jit(do_not_specialize=["n_features", "first", "salt"])
def find_cuts(
    keys: tl.tensor,
    histograms: tl.tensor,
    occupied: tl.tensor,
    totals: tl.tensor,
    medians: tl.tensor,
    n_features: tl.tensor,
    width: tl.tensor,
    first: tl.tensor,
    salt: tl.tensor,
    SIGNED: tl.constexpr,
    BINS: tl.constexpr,
) -> None:
    """The best cut of one feature in one node. It touches only occupied cells, and clears them.

    A key is one integer, and the greatest is the best. From the top bit down it has the gain as a
    float32, 23 bits of luck to break ties, one for the kind, and 8 for the cut.
    """
    program, bins = tl.program_id(0).to(tl.int64), 1 + tl.arange(0, BINS)
    marks = occupied + program * (BINS + 1)
    has_gaps, filled = tl.load(marks) != 0, tl.load(marks + bins) != 0
    if has_gaps | (tl.max(filled.to(tl.int32), 0) > 0):  # or else all rows are at the median
        total = totals + (first + program // n_features) * width
        gap_cell = histograms + program * (BINS + 1) * width
        bin_cells = gap_cell + bins * width
        median = tl.load(medians + program % n_features)
        is_median = bins == median

        by_bin, gaps, weight = (
            tl.zeros([BINS], tl.int64),
            tl.zeros([], tl.int64),
            tl.zeros([], tl.int64),
        )
        column = 0
        while column < width:
            whole = tl.load(total + column)
            by_bin += tl.load(bin_cells + column, filled & (whole != 0), 0)
            gaps += tl.load(gap_cell + column, has_gaps, 0)
            weight += whole
            column += 1
        left_weight = _left_sums(by_bin, gaps, weight, is_median)
        present = filled | (is_median & (gaps + tl.sum(by_bin, 0) < weight))

        gains, column = tl.zeros([2, BINS], tl.float32), 0
        while column < width:
            all_hits = tl.load(total + column + SIGNED)
            all_misses = tl.load(total + column) if SIGNED else 0
            if all_hits + all_misses > 0:
                at = column + SIGNED
                sums, no_sums = _take(gap_cell + at, bin_cells + at, has_gaps, filled)
                hits = _left_sums(sums, no_sums, all_hits, is_median)
                if SIGNED:
                    sums, no_sums = _take(gap_cell + column, bin_cells + column, has_gaps, filled)
                    misses = _left_sums(sums, no_sums, all_misses, is_median)
                    gains += _gains(hits, hits + misses, all_hits, all_hits + all_misses)
                else:
                    gains += _gains(hits, left_weight, all_hits, weight)
            column += 1 + SIGNED
        tl.store(marks, 0, has_gaps)
        tl.store(marks + bins, 0, filled)

        # A candidate is named by its kind and the first occupied bin on its right. They are ranked
        # as integers: copies of a float that different threads work out need not be equal.
        gain_bits = gains.to(tl.int32, bitcast=True).to(tl.int64) << 32
        ranked = gain_bits | (tl.arange(0, 2)[:, None] << 8) | (BINS - bins)[None, :]
        best = tl.max(tl.where(present[None, :] & (left_weight > 0), ranked, -1))
        right = BINS - (best & 255)
        left = tl.max(tl.where(present & (bins < right), bins, 0), 0)
        cut = tl.where(left > 0, (left + right - 1) // 2, 0)
        kind = tl.where(has_gaps, best >> 8 & 1, tl.where(median <= cut, _GAPS_LEFT, _GAPS_RIGHT))
        luck = tl.randint(salt, tl.program_id(0)).to(tl.int64) & 0x7FFFFF
        tl.store(keys + program, (best >> 32 << 32) | (luck << 9) | (kind << 8) | cut, best >= 0)


@triton.jit
def _goes_right(rule: tl.tensor, sets: tl.tensor, row: tl.tensor, live: tl.tensor) -> tl.tensor:
    """0 or 1. `rule` points to a node's feature, cut and kind, and `row` to a row's codes."""
    cut, kind = tl.load(rule + _CUT, live, 0), tl.load(rule + _KIND, live, 0)
    code = tl.load(row + tl.load(rule + _FEATURE, live, 0), live, 0).to(tl.int32)
    by_set = kind == _BY_SET
    in_set = (tl.load(sets + cut + code // 32, live & by_set, 0) >> (code % 32) & 1) != 0
    above = tl.where(code == 0, kind == _GAPS_RIGHT, code > cut)
    return tl.where(by_set, in_set, above).to(tl.int32)


@triton.jit(do_not_specialize=["n_entries", "n_columns"])
def route(
    totals: tl.tensor,
    moved: tl.tensor,
    rules: tl.tensor,
    sets: tl.tensor,
    codes: tl.tensor,
    amounts: tl.tuple,
    places: tl.tensor,
    slots: tl.tensor,
    n_entries: tl.tensor,
    n_amounts: tl.tensor,
    n_columns: tl.tensor,
    width: tl.tensor,
    SIGNED: tl.constexpr,
    ENTRIES: tl.constexpr,
    AMOUNTS: tl.constexpr,
) -> None:
    """Move the entries of each slot that is split to place 2 * slot or the next, and sum them."""
    entry = tl.program_id(0).to(tl.int64) * ENTRIES + tl.arange(0, ENTRIES)
    place = tl.load(places + entry, entry < n_entries, -1)
    slot = tl.load(slots + place, place >= 0, -1)
    rule = rules + 3 * slot
    live = tl.load(rule + _FEATURE, slot >= 0, -1) >= 0
    row = tl.load(amounts.rows + entry, live, 0).to(tl.int64)
    child = 2 * slot + _goes_right(rule, sets, codes + row * n_columns, live)

    which = tl.program_id(1) * AMOUNTS + tl.arange(0, AMOUNTS)
    amount, column = _load_amounts(amounts, entry, live, which, n_amounts, SIGNED)
    tl.atomic_add(totals + child[:, None] * width + column, amount, amount != 0, sem="relaxed")
    if tl.program_id(1) == 0:
        tl.store(moved + entry, tl.where(live, child, -1), entry < n_entries)


@triton.jit(do_not_specialize=["n_rows", "n_columns", "depth"])
def descend(
    reached: tl.tensor,
    tree: tl.tensor,
    sets: tl.tensor,
    codes: tl.tensor,
    n_rows: tl.tensor,
    n_columns: tl.tensor,
    depth: tl.tensor,
    ROWS: tl.constexpr,
) -> None:
    """The node at which each row stops. `tree` and `sets` are those of a `Splits`."""
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    node, level = tl.zeros([ROWS], tl.int64), 0
    while level < depth:
        right = _goes_right(tree + 4 * node, sets, codes + row * n_columns, row < n_rows)
        node = tl.load(tree + 4 * node + _LEFT) + right
        level += 1
    tl.store(reached + row, node, row < n_rows)
