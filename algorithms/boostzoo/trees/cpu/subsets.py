"""A node's best split of a categorical feature, by the rules in `criteria`."""

from typing import NamedTuple

import numpy as np

from boostzoo.runtime.compiled import inlined, inner
from boostzoo.trees.cpu.gains import NO_SPLIT, two_sum_gain, vector_gain, weight_of
from boostzoo.trees.cpu.histogram import add_slot, clear_slot
from boostzoo.trees.criteria import EVERY_SUBSET, RANKED


class Rules(NamedTuple):
    """What one tree is grown by. The last four are explained in `criteria`."""

    max_depth: int
    paired: bool
    row: float
    prior: float
    chance: float
    least_share: float


@inner
def find_subset(
    slots: np.ndarray,
    sums: np.ndarray,
    total: np.ndarray,
    rules: Rules,
    scratch: np.ndarray,
    floats: np.ndarray,
    steps: np.ndarray,
) -> tuple[float, int]:
    """The best gain from the categories in `slots`, and its set, as a bit for each of `steps`.

    This fills in `steps`, with each category's place in their order.
    """
    width, n = len(total), len(slots)
    bases, leans = floats[0, :n], floats[1, :n]
    weight = 0 if width == 2 else weight_of(total, 0, width)
    share = _lean(slots, sums, total, weight, rules, bases, leans)
    side = scratch[RANKED]
    best_gain, best_set = np.float32(NO_SPLIT), 0

    if width > 2 and n <= EVERY_SUBSET:
        for i in range(n):
            steps[i] = i
        for subset in range(1, 1 << (n - 1)):
            clear_slot(side, 0, width)
            for i in range(n):
                if subset >> i & 1:
                    add_slot(sums, slots[i], side)
            gain = _gain(side, total, rules.paired, weight)
            if gain > best_gain:
                best_gain, best_set = gain, subset
        return best_gain * share, best_set

    _rank(leans, steps)
    used = 0
    for step in range(min(n, RANKED)):
        clear_slot(scratch, step, width)
    for i in range(n):
        add_slot(sums, slots[i], scratch[steps[i]])
        used |= 1 << steps[i]
    clear_slot(side, 0, width)
    for step in range(min(n, RANKED)):
        if used >> step & 1:
            add_slot(scratch, step, side)
            gain = _gain(side, total, rules.paired, weight)
            if gain > best_gain:
                best_gain, best_set = gain, (2 << step) - 1
    return best_gain * share, best_set


@inner
def _gain(side: np.ndarray, total: np.ndarray, paired: bool, weight: int) -> np.float32:
    if len(total) == 2:
        return two_sum_gain(side[0], side[1], total[0], total[1])
    return vector_gain(side, total, len(total), paired, weight)


@inlined
def _lean(
    slots: np.ndarray,
    sums: np.ndarray,
    total: np.ndarray,
    weight: int,
    rules: Rules,
    bases: np.ndarray,
    leans: np.ndarray,
) -> float:
    """Fill in the leans of the label with the most signal. Gives the share of gain that counts."""
    width, prior, row = len(total), np.float32(rules.prior), np.float32(rules.row)
    paired = rules.paired or width == 2
    for i in range(0 if paired else len(slots)):
        bases[i] = weight_of(sums, slots[i], width)

    best_column, best_p, best_signal, best_chance = 0, np.float32(0), np.float32(-1), np.float32(0)
    for column in range(1 if paired else 0, width, 2 if paired else 1):
        whole = total[column] + total[column - 1] if paired else weight
        if total[column] == 0 or total[column] == whole:
            continue
        p, signal, chance = np.float32(total[column] / whole), np.float32(0), np.float32(0)
        for i in range(len(slots)):
            hits = np.float32(sums[slots[i], column])
            base = hits + np.float32(sums[slots[i], np.uint64(column - 1)]) if paired else bases[i]
            excess, damping = hits - p * base, np.float32(1) / max(base + prior, np.float32(1))
            leans[i] = excess * damping
            signal += excess * leans[i]
            chance += min(base, row) * base * damping
        if signal > best_signal:
            best_column, best_p, best_signal, best_chance = column, p, signal, chance
    for i in range(len(slots) if width > 2 else 0):
        hits = np.float32(sums[slots[i], best_column])
        base = hits + np.float32(sums[slots[i], best_column - 1]) if paired else bases[i]
        leans[i] = (hits - best_p * base) / max(base + prior, np.float32(1))
    explained = rules.chance * best_p * (1 - best_p) * best_chance / max(best_signal, 1e-9)
    return max(1 - explained, rules.least_share)


@inlined
def _rank(leans: np.ndarray, steps: np.ndarray) -> None:
    if len(leans) <= RANKED:
        for i in range(len(leans)):
            below = 0
            for other in range(len(leans)):
                below += leans[other] < leans[i]
            steps[i] = below
        return
    low = high = leans[0]
    for i in range(len(leans)):
        low, high = min(low, leans[i]), max(high, leans[i])
    per_unit = np.float32(RANKED / max(high - low, 1e-30))
    for i in range(len(leans)):
        steps[i] = min(np.int32((leans[i] - low) * per_unit), RANKED - 1)
