"""The criteria's scores, as the gain of a split, and the choice between two splits.

Gains are written as squared differences between the sides, which keeps their precision in nearly
pure nodes. `paired` tells the sums of `Signs` from those of `Gini`.
"""

from typing import Any

import numpy as np

from boostzoo.runtime.compiled import inlined, inner
from boostzoo.trees.cpu.lanes import LANES, load, load_pair, spread, store, to_float, transpose

# A split is a row of floats. Of two splits, the one with the greater (GAIN, LUCK) wins.
GAIN, LUCK, SLOT, TAKES_GAPS = range(4)
NO_SPLIT = -1.0
_TINY = np.float32(1e-9)


@inner
def is_mixed(total: np.ndarray, paired: bool) -> bool:
    """Whether one leaf would get some of this weight wrong."""
    present = 0
    for column in range(len(total)):
        if paired and total[column] and total[column ^ 1]:
            return True
        present += total[column] != 0
    return not paired and present > 1


@inner
def list_labels(total: np.ndarray, paired: bool, room: np.ndarray) -> int:
    """List the first sums of the labels that a split could gain on, which deep down are few."""
    count = 0
    for column in range(0, len(total), 2 if paired else 1):
        room[np.uint64(count)] = column
        count += (total[column] != 0) & (total[np.uint64(column + paired)] != 0)
    return count


@inner
def score(
    scratch: np.ndarray,
    n_sides: int,
    total: np.ndarray,
    labels: np.ndarray,
    paired: bool,
    gains: np.ndarray,
) -> None:
    """The gain of splitting off each of the first rows of `scratch`; 0 if nothing else is left.

    More than two sums are turned on their side first, so that a vector holds one sum of many sides.
    """
    width = len(total)
    if width == 2:
        all_first, all_second = total[0], total[1]
        for i in range(n_sides):
            both = load_pair(scratch, i)
            first, second = np.int32(both), np.int32(both >> 32)
            a, b = np.float32(first), np.float32(second)
            c, d = (
                np.float32(np.int32(all_first - first)),
                np.float32(np.int32(all_second - second)),
            )
            gap = a * d - b * c
            gains[i] = gap * gap / ((a + b) * (c + d) + _TINY)
        return
    turned = scratch[len(scratch) - LANES :]
    for start in range(0, n_sides, LANES):
        done = -1
        for column in labels:
            if column > done:
                lane = column & -LANES
                transpose(scratch, start * width + lane, width, turned, lane * LANES)
                done = lane + LANES - 1
        found = (
            _paired_gains(turned, total, labels) if paired else _gini_gains(turned, total, labels)
        )
        store(gains, start, found)


@inlined
def _gini_gains(turned: np.ndarray, total: np.ndarray, labels: np.ndarray) -> Any:
    weights, whole = spread(0), 0
    for column in labels:
        weights, whole = weights + load(turned, column * LANES), whole + total[column]
    here, there = to_float(weights), to_float(spread(whole) - weights)
    squares = spread(np.float32(0))
    for column in labels:
        side = load(turned, column * LANES)
        gap = to_float(side) * there - to_float(spread(total[column]) - side) * here
        squares = squares + gap * gap
    return squares / (here * there + spread(_TINY))


@inlined
def _paired_gains(turned: np.ndarray, total: np.ndarray, labels: np.ndarray) -> Any:
    gains = spread(np.float32(0))
    for column in labels:
        down, up = load(turned, column * LANES), load(turned, (column + 1) * LANES)
        a, b = to_float(down), to_float(up)
        c, d = to_float(spread(total[column]) - down), to_float(spread(total[column + 1]) - up)
        gap, here, there = a * d - b * c, a + b, c + d
        gains = gains + gap * gap / (here * there * (here + there) + spread(_TINY))
    return gains


@inlined
def scramble(number: int) -> int:
    mixed = np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(mixed ^ (mixed >> np.uint64(32)))


@inlined
def offer(best: np.ndarray, gain: float, salt: int, feature: int, rank: int) -> bool:
    """Whether a split beats `best`, which then takes its gain.

    Features tie at random, as boosting needs varied trees, but alike on any number of threads.
    Within a feature, the lower `rank` wins.
    """
    luck = float((scramble(salt + feature) & 0x3FFFF) << 35 | feature << 9 | 511 - rank)
    wins = gain > best[GAIN] or (gain == best[GAIN] and luck > best[LUCK])
    if wins:
        best[GAIN], best[LUCK] = gain, luck
    return wins
