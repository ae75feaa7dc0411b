"""The criteria's scores, as the gain of a split, and the choice between two splits.

Gains are written as squared differences between the sides, which keeps their precision in nearly
pure nodes. `paired` tells the sums of `Signs` from those of `Gini`.
"""

import numpy as np

from boostzoo.runtime.compiled import inlined, inner
from boostzoo.trees.cpu.lanes import LANES, any_lane, lane_sum, load, spread, swap_pairs, to_float

# A split is a row of floats. Of two splits, the one with the greater (GAIN, LUCK) wins.
GAIN, LUCK, SLOT, TAKES_GAPS = range(4)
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
def weight_of(sums: np.ndarray, slot: int, width: int) -> int:
    """Of `Gini`'s sums, when there are more than two."""
    lanes = load(sums, slot * width)
    for lane in range(LANES, width, LANES):
        lanes = lanes + load(sums, slot * width + lane)
    return lane_sum(lanes)


@inlined
def two_sum_gain(first: int, second: int, all_first: int, all_second: int) -> np.float32:
    a, b = np.float32(np.int32(first)), np.float32(np.int32(second))
    c, d = np.float32(np.int32(all_first - first)), np.float32(np.int32(all_second - second))
    gap, sizes = a * d - b * c, (a + b) * (c + d)
    return gap * gap / sizes if sizes > 0 else np.float32(NO_SPLIT)


@inlined
def _gini_gain(side: np.ndarray, total: np.ndarray, width: int, weight: int) -> np.float32:
    side_weight = weight_of(side, 0, width)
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
def vector_gain(
    side: np.ndarray, total: np.ndarray, width: int, paired: bool, weight: int
) -> np.float32:
    return _paired_gain(side, total, width) if paired else _gini_gain(side, total, width, weight)


@inlined
def scramble(number: int) -> int:
    mixed = np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(mixed ^ (mixed >> np.uint64(32)))


@inlined
def offer(best: np.ndarray, gain: float, salt: int, feature: int, cut: int) -> bool:
    """Whether a split beats `best`, which then takes its gain.

    Features tie at random, as boosting needs varied trees, but alike on any number of threads.
    """
    luck = float((scramble(salt + feature) & 0x7FFFF) << 33 | feature << 8 | 255 - cut)
    wins = gain > best[GAIN] or (gain == best[GAIN] and luck > best[LUCK])
    if wins:
        best[GAIN], best[LUCK] = gain, luck
    return wins
