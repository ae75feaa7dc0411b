"""A node's best split of a categorical feature, by the rules in `criteria`."""

from typing import NamedTuple

import numpy as np

from boostzoo.runtime.compiled import inlined, inner
from boostzoo.trees.cpu.gains import score
from boostzoo.trees.cpu.histogram import add_slot, clear_slot
from boostzoo.trees.cpu.lanes import LANES, lane_sum, load, spread
from boostzoo.trees.criteria import CHANCE, EVERY_SUBSET, FREE, RANKED

_ONE, _TINY, _FINE, _LEAN_UNITS = np.array([1, 1e-9, 2**20, 2**29], np.float32)
_SLACK = 1.01  # for rounding


class Rules(NamedTuple):
    """What one tree is grown by. The last two are explained in `criteria`."""

    max_depth: int
    paired: bool
    first_category: int  # the first slot that is a category's
    row: float
    prior: float


@inner
def find_subset(
    slots: np.ndarray,
    sums: np.ndarray,
    total: np.ndarray,
    labels: np.ndarray,
    rules: Rules,
    to_beat: float,
    scratch: np.ndarray,
    floats: np.ndarray,
    steps: np.ndarray,
) -> tuple[float, int]:
    """The best gain from the categories in `slots`, and its set, as a bit for each of `steps`.

    This fills in `steps`, with each category's place in their order. The set is 0 for none.
    """
    width, n, gains = len(total), len(slots), floats[0]
    share, ceiling = _lean(slots, sums, total, labels, rules, floats, steps)
    if width == 2 and share * ceiling < to_beat:
        return 0.0, 0

    tries_all = width > 2 and n <= EVERY_SUBSET
    n_sides = (1 << (n - 1)) - 1 if tries_all else min(n, RANKED)
    for side in range(n_sides):
        clear_slot(scratch, side, width)
    if tries_all:
        for i in range(n):
            steps[i] = i
            for side in range(n_sides):
                if (side + 1) >> i & 1:
                    add_slot(sums, slots[i], scratch[side])
    else:
        _rank(steps[:n], floats[0].view(np.int32))
        last = 0
        for i in range(n):
            add_slot(sums, slots[i], scratch[np.uint64(steps[i])])
            last = max(last, steps[i])
        n_sides = last
        for side in range(1, n_sides):
            add_slot(scratch, side - 1, scratch[side])
    if n_sides == 0:  # all lean alike, so any set is as good as another
        for i in range(n):
            steps[i] = min(i, 1)
        return 0.0, 1

    score(scratch, n_sides, total, labels, rules.paired, gains)
    best = 0
    for side in range(n_sides):
        best = side if gains[side] > gains[best] else best
    return gains[best] * share, best + 1 if tries_all else (2 << best) - 1


@inlined
def _lean(
    slots: np.ndarray,
    sums: np.ndarray,
    total: np.ndarray,
    labels: np.ndarray,
    rules: Rules,
    floats: np.ndarray,
    leans: np.ndarray,
) -> tuple[float, float]:
    """Fill in the leans of the label with the most signal.

    Gives the share of a gain that counts, and with two sums a gain that no set can pass.
    Terms are summed as integers, which may be done by vectors and still come out the same.
    """
    width, prior, row = len(total), np.float32(rules.prior), np.float32(rules.row)
    paired, hits, bases, weight = rules.paired or width == 2, floats[0], floats[1], 0
    if not paired:
        weight = _weight_of(total, np.uint32(0), width)
        for i in range(len(slots)):
            bases[i] = _weight_of(sums, slots[i], width)

    best_signal, share, ceiling = -1, 1.0, 0.0
    for label in range(1 if width == 2 else len(labels)):
        first = np.uint64(0 if width == 2 else labels[label])
        column = first + np.uint64(paired)
        whole = total[first] + total[column] if paired else weight
        p = np.float32(total[column] / whole)
        for i in range(len(slots)):
            hits[i] = sums[slots[i], column]
            if paired:
                bases[i] = sums[slots[i], first] + sums[slots[i], column]
        signal = chance = raw_signal = 0
        for i in range(len(slots)):
            excess, damping = hits[i] - p * bases[i], _ONE / (bases[i] + prior + _TINY)
            hits[i] = excess * damping
            signal += np.int64(excess * hits[i] * _FINE)
            raw_signal += np.int64(excess * excess / (bases[i] + _TINY) * _FINE)
            chance += np.int64((bases[i] if bases[i] < row else row) * bases[i] * damping * _FINE)
        if signal > best_signal:
            best_signal, ceiling = signal, _SLACK * whole * (raw_signal + len(slots)) / _FINE
            charged = CHANCE * max(0.0, 1 - FREE / len(slots))
            share = max(1 - charged * p * (1 - p) * chance / max(signal, 1), 0.0)
            for i in range(len(slots)):
                leans[i] = np.int32(hits[i] * _LEAN_UNITS)
    return share, ceiling


@inlined
def _weight_of(sums: np.ndarray, slot: int, width: int) -> int:
    lanes = spread(0)
    for lane in range(0, width, LANES):
        lanes = lanes + load(sums, slot * width + lane)
    return lane_sum(lanes)


@inlined
def _rank(leans: np.ndarray, room: np.ndarray) -> None:
    """Replace each lean by its step."""
    if len(leans) <= RANKED:
        for i in range(len(leans)):
            room[i], leans[i] = leans[i], 0
        for other in range(len(leans)):
            lean = room[other]
            for i in range(len(leans)):
                leans[i] += lean < room[i]
        return
    low = high = leans[0]
    for i in range(len(leans)):
        low, high = min(low, leans[i]), max(high, leans[i])
    per_unit = np.float32(RANKED / max(high - low, 1))
    for i in range(len(leans)):
        leans[i] = min(np.int32(np.float32(np.int32(leans[i] - low)) * per_unit), RANKED - 1)
