"""A node's best cut of an ordered feature, from its histogram."""

import numpy as np

from boostzoo.runtime.compiled import inlined, inner
from boostzoo.trees.cpu.gains import (
    GAIN,
    SLOT,
    TAKES_GAPS,
    offer,
    two_sum_gain,
    vector_gain,
    weight_of,
)
from boostzoo.trees.cpu.lanes import LANES, load, load_pair, spread, store, store_pair
from boostzoo.trees.cpu.layout import FALLING, GAP_SLOT, GAPS, RUN, SLOT_CODE

AT_ONCE = 256  # cuts whose gains are worked out together, with two sums


@inlined
def cut_at(about: np.ndarray, slot: int) -> int:
    """The last code on the left, if a run is summed up to `slot`."""
    return about[SLOT_CODE, slot] - (about[RUN, slot] & 3 == FALLING)


@inner
def _offer_cut(
    best: np.ndarray, gain: float, salt: int, about: np.ndarray, slot: int, takes_gaps: bool
) -> None:
    if offer(best, gain, salt, np.int64(about[RUN, slot] >> 2), cut_at(about, slot)):
        best[SLOT], best[TAKES_GAPS] = slot, takes_gaps


@inner
def find_narrow_cut(
    about: np.ndarray,
    slots: np.ndarray,
    sums: np.ndarray,
    total: np.ndarray,
    salt: int,
    sides: np.ndarray,
    gains: np.ndarray,
    best: np.ndarray,
) -> None:
    """As `find_cut`, for two sums. `sides` and `gains` are room for AT_ONCE pairs and floats."""
    runs, gap_slots, all_first, all_second = about[RUN], about[GAP_SLOT], total[0], total[1]
    side, run, had_gaps = 0, -1, False
    for start in range(0, len(slots), AT_ONCE):
        some, has_gaps = slots[start : start + AT_ONCE], had_gaps
        kinds = 0
        for i in range(len(some)):
            side = (side & -np.int64(runs[some[i]] == run)) + load_pair(sums, some[i])
            run = runs[some[i]]
            kinds |= run
            store_pair(sides, i, side)
        has_gaps |= kinds & GAPS != 0
        had_gaps = has_gaps and (run & GAPS != 0 or gap_slots[some[-1]] >= 0)

        for takes_gaps in range(1 + has_gaps):
            for i in range(len(some) if takes_gaps else 0):
                gap_slot = gap_slots[some[i]]
                gaps = load_pair(sums, max(gap_slot, 0)) & -np.int64(gap_slot >= 0)
                store_pair(sides, i, load_pair(sides, i) + gaps)
            least, contenders = np.float32(max(best[GAIN], 0.0)), 0
            for i in range(len(some)):
                both = load_pair(sides, i)
                gains[i] = two_sum_gain(both, both >> 32, all_first, all_second)
                contenders += gains[i] >= least
            for i in range(len(some) if contenders else 0):
                if gains[i] >= least:
                    least = gains[i]
                    _offer_cut(best, least, salt, about, some[i], takes_gaps != 0)


@inner
def find_cut(
    about: np.ndarray,
    slots: np.ndarray,
    sums: np.ndarray,
    total: np.ndarray,
    paired: bool,
    salt: int,
    scratch: np.ndarray,
    best: np.ndarray,
) -> None:
    """Try a cut after each of `slots`, with gaps on either side, and offer them to `best`."""
    # As constants, the usual widths rid the loop of inner loops.
    if len(total) == LANES:
        _scan(np.int64(LANES), about, slots, sums, total, paired, salt, scratch, best)
    elif len(total) == 2 * LANES:
        _scan(np.int64(2 * LANES), about, slots, sums, total, paired, salt, scratch, best)
    else:
        _scan(len(total), about, slots, sums, total, paired, salt, scratch, best)


@inlined
def _scan(
    width: int,
    about: np.ndarray,
    slots: np.ndarray,
    sums: np.ndarray,
    total: np.ndarray,
    paired: bool,
    salt: int,
    scratch: np.ndarray,
    best: np.ndarray,
) -> None:
    side, with_gaps, weight = scratch[0], scratch[1], weight_of(total, 0, width)
    runs, gap_slots = about[RUN], about[GAP_SLOT]
    run, least = -1, np.float32(max(best[GAIN], 0.0))
    for i in range(len(slots)):
        slot = slots[i]
        same_run = spread(-np.int32(runs[slot] == run))
        run, gap_slot = runs[slot], gap_slots[slot]
        for lane in range(0, width, LANES):
            store(side, lane, (load(side, lane) & same_run) + load(sums, slot * width + lane))
        gain, takes_gaps = vector_gain(side, total, width, paired, weight), False
        if gap_slot >= 0:
            for lane in range(0, width, LANES):
                store(with_gaps, lane, load(side, lane) + load(sums, gap_slot * width + lane))
            other = vector_gain(with_gaps, total, width, paired, weight)
            gain, takes_gaps = max(gain, other), other > gain
        if gain >= least:
            least = gain
            _offer_cut(best, gain, salt, about, slot, takes_gaps)
