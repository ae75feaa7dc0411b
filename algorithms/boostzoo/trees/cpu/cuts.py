"""A node's best cut of an ordered feature, from its histogram."""

import numpy as np

from boostzoo.runtime.compiled import inlined, inner
from boostzoo.trees.cpu.gains import GAIN, SLOT, TAKES_GAPS, offer, score
from boostzoo.trees.cpu.histogram import add_slot
from boostzoo.trees.cpu.lanes import LANES, load, load_pair, spread, store, store_pair
from boostzoo.trees.cpu.layout import FALLING, GAP_SLOT, GAPS, RUN, SLOT_CODE


def scratch_rows(width: int) -> int:
    """Room for the sides that are scored at once, a running sum, and `score`'s own use."""
    return (256 if width == 2 else 2 * LANES) + 2 * LANES


@inlined
def cut_at(about: np.ndarray, slot: int) -> int:
    """The last code on the left, if a run is summed up to `slot`."""
    return about[SLOT_CODE, slot] - (about[RUN, slot] & 3 == FALLING)


@inlined
def sends_gaps_right(about: np.ndarray, slot: int, takes_gaps: bool) -> bool:
    kind = about[RUN, slot] & 3
    return kind != GAPS and (kind == FALLING) == takes_gaps


@inner
def find_cut(
    about: np.ndarray,
    slots: np.ndarray,
    sums: np.ndarray,
    total: np.ndarray,
    labels: np.ndarray,
    paired: bool,
    salt: int,
    scratch: np.ndarray,
    gains: np.ndarray,
    best: np.ndarray,
) -> None:
    """Try a cut after each of `slots`, with gaps on either side, and offer them to `best`."""
    at_once, run = len(scratch) - 2 * LANES, -1
    for start in range(0, len(slots), at_once):
        some = slots[start : start + at_once]
        has_gaps = _run_along(about[RUN], some, sums, run, scratch, at_once)
        run, has_gaps = about[RUN, some[-1]], has_gaps or about[GAP_SLOT, some[0]] >= 0
        for takes_gaps in range(1 + has_gaps):
            for i in range(len(some) if takes_gaps else 0):
                if about[GAP_SLOT, some[i]] >= 0:
                    add_slot(sums, about[GAP_SLOT, some[i]], scratch[i])
            score(scratch, len(some), total, labels, paired, gains)
            # Gains are never negative, so they rank as their bits do, and that takes vectors.
            bits, most = gains.view(np.int32), np.int32(0)
            for i in range(len(some)):
                most = max(most, bits[i])
            if np.int32(most).view(np.float32) < best[GAIN]:
                continue
            for i in range(len(some)):
                if bits[i] == most and (most or _leaves_some(scratch[i], total)):
                    _offer_cut(best, gains[i], salt, about, some[i], takes_gaps != 0)


@inlined
def _run_along(
    runs: np.ndarray, slots: np.ndarray, sums: np.ndarray, run: int, sides: np.ndarray, carry: int
) -> bool:
    """Running sums, which go on from row `carry` if `run` does. Gives whether a slot is of gaps."""
    width, kinds = sums.shape[1], 0
    if width == 2:
        pair, last = load_pair(sides, carry), run
        for i in range(len(slots)):
            pair = (pair & -np.int64(runs[slots[i]] == last)) + load_pair(sums, slots[i])
            last = runs[slots[i]]
            kinds |= last
            store_pair(sides, i, pair)
        store_pair(sides, carry, pair)
        return kinds & GAPS != 0
    for lane in range(0, width, LANES):
        side, last = load(sides, carry * width + lane), run
        for i in range(len(slots)):
            same_run = spread(-np.int32(runs[slots[i]] == last))
            side, last = (side & same_run) + load(sums, slots[i] * width + lane), runs[slots[i]]
            kinds |= last
            store(sides, i * width + lane, side)
        store(sides, carry * width + lane, side)
    return kinds & GAPS != 0


@inlined
def _leaves_some(side: np.ndarray, total: np.ndarray) -> bool:
    column = 0
    while column < len(total) and side[column] == total[column]:
        column += 1
    return column < len(total)


@inlined
def _offer_cut(
    best: np.ndarray, gain: float, salt: int, about: np.ndarray, slot: int, takes_gaps: bool
) -> None:
    rank = 2 * cut_at(about, slot) + sends_gaps_right(about, slot, takes_gaps)
    if offer(best, np.float64(gain), salt, np.int64(about[RUN, slot] >> 2), rank):
        best[SLOT], best[TAKES_GAPS] = slot, takes_gaps
