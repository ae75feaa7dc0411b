"""Triton kernels: histograms, splits, routing and prediction.

Sums are integers, as on the CPU, so atomic additions in any order give the same tree. A histogram
is (nodes, features, BINS + 1, width); its last bin is for missing values, and each feature's
commonest bin is left empty, to be worked out from the node's total.

A split is one integer, so that an atomic maximum can pick a node's best. From the top bit down: its
gain, four bits of luck, its feature, its cut, whether the node has missing values, and whether
they go left. The feature is counted from a random start, which breaks the ties that luck leaves.
"""

import triton
import triton.language as tl

FEATURE_BITS = 18
_FEATURE_MASK = tl.constexpr((1 << FEATURE_BITS) - 1)


@triton.jit
def _goes_right(code: tl.tensor, cut: tl.tensor, missing_left: tl.tensor) -> tl.tensor:
    return ((code + missing_left) & 255) > cut + missing_left


@triton.jit
def _load_entries(
    amounts: tl.tensor,
    columns: tl.tensor,
    entry: tl.tensor,
    live: tl.tensor,
    n_amounts: tl.tensor,
    first: tl.tensor,
    SUMS: tl.constexpr,
) -> tuple:
    """A tile (entries, SUMS) of amounts, and the sum that each goes to."""
    which = first + tl.arange(0, SUMS)
    there = live[:, None] & (which < n_amounts)[None, :]
    amount = tl.load(amounts + entry[:, None] * n_amounts + which[None, :], there, 0)
    return amount, tl.load(columns + entry, live & (n_amounts == 1), 0)[:, None] + which[None, :]


@triton.jit(do_not_specialize=["n_entries", "first", "count"])
def add_entries(
    histograms: tl.tensor,
    codes: tl.tensor,
    commonest: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    amounts: tl.tensor,
    places: tl.tensor,
    slots: tl.tensor,
    n_entries: tl.tensor,
    n_features: tl.tensor,
    n_amounts: tl.tensor,
    width: tl.tensor,
    first: tl.tensor,
    count: tl.tensor,
    BINS: tl.constexpr,
    ENTRIES: tl.constexpr,
    FEATURES: tl.constexpr,
    SUMS: tl.constexpr,
) -> None:
    """Sum the entries of `count` open nodes, from the `first`."""
    entry = tl.program_id(0).to(tl.int64) * ENTRIES + tl.arange(0, ENTRIES)
    feature = tl.program_id(1) * FEATURES + tl.arange(0, FEATURES)
    place = tl.load(places + entry, entry < n_entries, -1)
    slot = tl.load(slots + place, place >= 0, -1) - first
    live = (slot >= 0) & (slot < count)
    amount, column = _load_entries(
        amounts, columns, entry, live, n_amounts, tl.program_id(2) * SUMS, SUMS
    )

    row = tl.load(rows + entry, live, 0).to(tl.int64)
    hit = live[:, None] & (feature < n_features)[None, :]
    code = tl.load(codes + row[:, None] * n_features + feature[None, :], hit, 0).to(tl.int32)
    hit = hit & (code != tl.load(commonest + feature, feature < n_features, 0)[None, :])
    at = (
        (slot[:, None] * n_features + feature[None, :]) * (BINS + 1) + tl.minimum(code, BINS)
    ) * width
    tl.atomic_add(
        histograms + at[:, :, None] + column[:, None, :],
        tl.broadcast_to(amount[:, None, :], (ENTRIES, FEATURES, SUMS)),
        hit[:, :, None] & (amount != 0)[:, None, :],
        sem="relaxed",
    )


@triton.jit
def _left_sums(
    histogram: tl.tensor,
    total: tl.tensor,
    common: tl.tensor,
    column: tl.tensor,
    width: tl.tensor,
    BINS: tl.constexpr,
) -> tuple:
    """For some columns: the sums up to each bin, those of missing values, and the node's."""
    bins, there = tl.arange(0, BINS)[:, None], (column < width)[None, :]
    sums = tl.load(histogram + bins * width + column[None, :], there, 0)
    missing = tl.load(histogram + BINS * width + column[None, :], there, 0)
    whole = tl.load(total + column[None, :], there, 0)
    sums = tl.where(bins == common, whole - missing - tl.sum(sums, 0)[None, :], sums)
    return tl.cumsum(sums, 0), missing, whole


@triton.jit
def _gini_squares(
    left: tl.tensor, whole: tl.tensor, here: tl.tensor, there: tl.tensor
) -> tl.tensor:
    gap = left.to(tl.float32) * there[:, None] - (whole - left).to(tl.float32) * here[:, None]
    return tl.sum(gap * gap, 1)


@triton.jit
def _paired_gains(
    down: tl.tensor, up: tl.tensor, all_down: tl.tensor, all_up: tl.tensor
) -> tl.tensor:
    a, b = down.to(tl.float32), up.to(tl.float32)
    c, d = (all_down - down).to(tl.float32), (all_up - up).to(tl.float32)
    gap = a * d - b * c
    return tl.sum(gap * gap / ((a + b) * (c + d) * (a + b + c + d) + 1e-9), 1)


@triton.jit(do_not_specialize=["salt"])
def find_splits(
    best: tl.tensor,
    histograms: tl.tensor,
    totals: tl.tensor,
    commonest: tl.tensor,
    turns: tl.tensor,
    n_features: tl.tensor,
    width: tl.tensor,
    salt: tl.tensor,
    PAIRED: tl.constexpr,
    MISSING: tl.constexpr,
    BINS: tl.constexpr,
    SUMS: tl.constexpr,
    TILES: tl.constexpr,
) -> None:
    """One feature of one node: try each cut, with any missing values on either side."""
    slot, feature = tl.program_id(0) // n_features, tl.program_id(0) % n_features
    histogram, total = histograms + tl.program_id(0) * (BINS + 1) * width, totals + slot * width
    common, bins = tl.load(commonest + feature), tl.arange(0, BINS)

    below, absent, weight = (
        tl.zeros([BINS], tl.int64),
        tl.zeros([1], tl.int64),
        tl.zeros([1], tl.int64),
    )
    for tile in range(TILES):
        left, missing, whole = _left_sums(
            histogram, total, common, tile * SUMS + tl.arange(0, SUMS), width, BINS
        )
        below += tl.sum(left.to(tl.int64), 1)
        absent += tl.sum(missing.to(tl.int64), 1)
        weight += tl.sum(whole.to(tl.int64), 1)

    for missing_left in tl.static_range(1 + MISSING):
        mass = below + missing_left * absent
        here, there = mass.to(tl.float32), (weight - mass).to(tl.float32)
        gains = tl.zeros([BINS], tl.float32)
        for tile in range(TILES):
            if PAIRED:
                even = tile * SUMS + 2 * tl.arange(0, SUMS // 2)
                down, no_down, all_down = _left_sums(histogram, total, common, even, width, BINS)
                up, no_up, all_up = _left_sums(histogram, total, common, even + 1, width, BINS)
                gains += _paired_gains(
                    down + missing_left * no_down, up + missing_left * no_up, all_down, all_up
                )
            else:
                column = tile * SUMS + tl.arange(0, SUMS)
                left, missing, whole = _left_sums(histogram, total, common, column, width, BINS)
                gains += _gini_squares(left + missing_left * missing, whole, here, there)
        if not PAIRED:
            gains = gains / tl.maximum(here * there, 1.0)
        gains = tl.where((mass > 0) & (mass < weight), gains, -1.0)

        # The cut goes in the middle of the empty bins that follow the best one.
        gain = tl.max(gains, 0)
        low = tl.min(tl.where(gains == gain, bins, BINS), 0)
        high = tl.max(tl.where(below == tl.sum(tl.where(bins == low, below, 0), 0), bins, 0), 0)
        cut = tl.where(high == BINS - 1, 254, (low + high) // 2)
        luck = (tl.randint(salt, tl.program_id(0)) & 15).to(tl.int64)
        turned = ((feature + tl.load(turns + slot)) % n_features).to(tl.int64)
        split = (gain.to(tl.int32, bitcast=True).to(tl.int64) << 32) | (luck << 28) | (turned << 10)
        flags = (cut << 2) | ((tl.sum(absent, 0) > 0).to(tl.int32) << 1) | missing_left
        tl.atomic_max(best + slot, split | flags.to(tl.int64), gain >= 0, sem="relaxed")


@triton.jit(do_not_specialize=["n_entries"])
def route(
    totals: tl.tensor,
    moved: tl.tensor,
    best: tl.tensor,
    turns: tl.tensor,
    codes: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    amounts: tl.tensor,
    places: tl.tensor,
    slots: tl.tensor,
    n_entries: tl.tensor,
    n_features: tl.tensor,
    n_amounts: tl.tensor,
    width: tl.tensor,
    ENTRIES: tl.constexpr,
    SUMS: tl.constexpr,
) -> None:
    """Move entries to child 2 * slot or the next, and sum them there. A last sum counts them."""
    entry = tl.program_id(0).to(tl.int64) * ENTRIES + tl.arange(0, ENTRIES)
    place = tl.load(places + entry, entry < n_entries, -1)
    slot = tl.load(slots + place, place >= 0, -1)
    split = tl.load(best + slot, slot >= 0, -1)
    live = split >= 0
    turned = (split >> 10) & _FEATURE_MASK
    feature = (turned + n_features - tl.load(turns + slot, live, 0)) % n_features
    row = tl.load(rows + entry, live, 0).to(tl.int64)
    code = tl.load(codes + row * n_features + feature, live, 0).to(tl.int32)
    child = 2 * slot + _goes_right(code, (split >> 2) & 255, split & 1).to(tl.int32)

    amount, column = _load_entries(
        amounts, columns, entry, live, n_amounts, tl.program_id(1) * SUMS, SUMS
    )
    tl.atomic_add(
        totals + child[:, None] * (width + 1) + column, amount, amount != 0, sem="relaxed"
    )
    if tl.program_id(1) == 0:
        tl.atomic_add(totals + child * (width + 1) + width, 1, live, sem="relaxed")
        tl.store(moved + entry, tl.where(live, child, -1), entry < n_entries)


@triton.jit(do_not_specialize=["n_rows", "depth"])
def descend(
    reached: tl.tensor,
    nodes: tl.tensor,
    codes: tl.tensor,
    n_rows: tl.tensor,
    n_features: tl.tensor,
    depth: tl.tensor,
    ROWS: tl.constexpr,
) -> None:
    """The node at which each row stops. `nodes` is a `Tree`'s."""
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    node, level = tl.zeros([ROWS], tl.int32), 0
    while level < depth:
        about = nodes + 4 * node
        code = tl.load(codes + row * n_features + tl.load(about), row < n_rows, 0).to(tl.int32)
        right = _goes_right(code, tl.load(about + 1), tl.load(about + 2))
        node, level = tl.load(about + 3) + right.to(tl.int32), level + 1
    tl.store(reached + row, node, row < n_rows)
