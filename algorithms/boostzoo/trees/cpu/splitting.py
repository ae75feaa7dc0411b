"""The best split of a node, from its histogram.

Sums are either a weight per class, scored by Gini impurity, or `paired`: per label, the weight
that wants it voted down and the weight that wants it voted up, scored by (sum S)^2 / sum |S|.
Both gains are written as squared differences between the sides, which keeps their precision in
nearly pure nodes.
"""

import numpy as np

from boostzoo.runtime.compiled import inlined, inner
from boostzoo.trees.cpu.lanes import (
    LANES,
    any_lane,
    lane_sum,
    load,
    spread,
    store,
    swap_pairs,
    to_float,
)
from boostzoo.trees.cpu.layout import FEATURE, MISSING_SLOT, RUN

# A split is a row of floats. Of two splits, the one with the greater (GAIN, LUCK) wins.
GAIN, LUCK, SLOT, TAKES_MISSING = range(4)
NO_SPLIT = -1.0


@inner
def is_mixed(total: np.ndarray, paired: bool) -> bool:
    """Whether one leaf would get some of this weight wrong."""
    present = 0
    for column in range(len(total)):
        if paired and total[column] and total[column ^ 1]:
            return True
        present += total[column] != 0
    return not paired and present > 1


@inlined
def _gini_gain(side: np.ndarray, total: np.ndarray, width: int, weight: int) -> np.float32:
    lanes = load(side, 0)
    for lane in range(LANES, width, LANES):
        lanes = lanes + load(side, lane)
    side_weight = lane_sum(lanes)
    here, there = np.float32(side_weight), np.float32(weight - side_weight)
    squares = spread(np.float32(0))
    for lane in range(0, width, LANES):
        a = load(side, lane)
        gap = to_float(a) * spread(there) - to_float(load(total, lane) - a) * spread(here)
        squares = squares + gap * gap
    return lane_sum(squares) / (here * there) if there else np.float32(NO_SPLIT)


@inlined
def _paired_gain(side: np.ndarray, total: np.ndarray, width: int) -> np.float32:
    gains, has_rest = spread(np.float32(0)), False
    for lane in range(0, width, LANES):
        rest = load(total, lane) - load(side, lane)
        has_rest |= any_lane(rest)
        a, b = to_float(load(side, lane)), to_float(rest)
        cross = a * swap_pairs(b)
        gap = cross - swap_pairs(cross)
        here, there = a + swap_pairs(a), b + swap_pairs(b)
        gains = gains + gap * gap / (here * there * (here + there) + spread(np.float32(1e-9)))
    return lane_sum(gains) if has_rest else np.float32(NO_SPLIT)


@inlined
def _gain(side: np.ndarray, total: np.ndarray, width: int, paired: bool, weight: int) -> np.float32:
    return _paired_gain(side, total, width) if paired else _gini_gain(side, total, width, weight)


@inlined
def _luck(salt: int, feature: int) -> float:
    """Break ties at random, as boosting needs varied trees, but alike on any number of threads."""
    mixed = np.uint64(salt * 0x1000003 + feature) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return float((mixed >> np.uint64(44)) << np.uint64(32)) + feature


@inlined
def find_split(
    about: np.ndarray,
    slots: np.ndarray,
    sums: np.ndarray,
    total: np.ndarray,
    width: int,
    paired: bool,
    salt: int,
    scratch: np.ndarray,
    best: np.ndarray,
) -> None:
    """Try a cut after each of `slots`, with missing values on either side, and fill in `best`."""
    side, with_missing, weight = scratch[0], scratch[1], 0
    for column in range(width):
        weight += total[column]
    run, best_gain = -1, np.float32(0)
    best[LUCK] = -1
    for i in range(len(slots)):
        slot = slots[i]
        same_run = spread(-np.int32(about[slot, RUN] == run))
        run, missing = about[slot, RUN], about[slot, MISSING_SLOT]
        for lane in range(0, width, LANES):
            store(side, lane, (load(side, lane) & same_run) + load(sums, slot * width + lane))
        gain, takes_missing = _gain(side, total, width, paired, weight), False
        if missing >= 0:
            for lane in range(0, width, LANES):
                store(with_missing, lane, load(side, lane) + load(sums, missing * width + lane))
            other = _gain(with_missing, total, width, paired, weight)
            gain, takes_missing = max(gain, other), other > gain
        if gain >= best_gain:
            luck = _luck(salt, about[slot, FEATURE])
            if gain > best_gain or luck > best[LUCK]:
                best[GAIN], best[LUCK], best_gain = gain, luck, gain
                best[SLOT], best[TAKES_MISSING] = slot, takes_missing
