"""Where to cut an ordered feature, from its sorted values and their rows' classes.

Most cuts make bins of about equal size. Those alone would miss a threshold in a tail, or a rare
value, so a few go deep in the tails, and a few wherever the classes change sharply: at *telling*
cuts, which are found within short stretches of the values and must be far beyond chance.
"""

from typing import NamedTuple

import numpy as np

from boostzoo.runtime.compiled import inlined, inner, kernel

_STRETCHES = 32  # to a column; each overlaps half of the next
_SHORTEST_STRETCH = 64  # rows
_LEAST_REPEATS = 8  # of a value, for it to be tried by itself
_NATS_A_CLASS = 1.5  # of evidence that a cut needs, besides the log of the number of rows
_TAIL_BINS = 32  # the fewest that can spare any for the tails
_TAILS = (4, 16)  # a tail's cuts leave one part in this many of a usual bin


class Sorted(NamedTuple):
    """Columns end to end, each in rising order, with infinity for gaps."""

    values: np.ndarray
    classes: np.ndarray
    starts: np.ndarray  # (columns + 1,)
    n_rows: int  # values that a column leaves out are zeros


@kernel()
def place_edges(
    columns: Sorted, n_classes: int, max_bins: int, n_telling: int
) -> tuple[np.ndarray, np.ndarray]:
    """All the columns' cuts, each halfway between two values, and how many each column has.

    Up to `n_telling` are telling cuts. With `max_bins` of 0 there are no others.
    """
    n_columns, room = len(columns.starts) - 1, columns.n_rows + 1
    edges = np.empty(min(n_columns * max(max_bins, n_telling), len(columns.values)))
    sizes, placed = np.zeros(n_columns, np.int64), 0
    values, counts, firsts = np.empty(room), np.empty(room), np.empty(room + 1, np.int64)
    classes, merits = np.empty(room, np.int32), np.empty(room)
    tallies, stack = np.zeros((2, n_classes), np.int64), np.empty((room, 2), np.int64)
    is_cut = np.empty(room, np.bool_)
    for column in range(n_columns):
        span = slice(columns.starts[column], columns.starts[column + 1])
        given = columns.values[span], columns.classes[span], columns.n_rows
        n = _count_values(*given, values, counts, firsts, classes)
        for i in range(n):
            is_cut[i], merits[i] = n <= max_bins, 0
        if n > max_bins:
            _find_telling(classes, firsts[: n + 1], columns.n_rows, tallies, stack, merits)
            spent = _keep_best(merits[: n - 1], n_telling, is_cut)
            if max_bins >= _TAIL_BINS:
                spent += _cut_tails(counts[:n], max_bins, is_cut)
            if max_bins:
                _cut_evenly(counts[:n], max_bins - spent, is_cut)
        for i in range(n - 1):
            if is_cut[i]:
                middle = values[i] / 2 + values[i + 1] / 2
                edges[placed] = middle if middle < values[i + 1] else values[i]
                placed, sizes[column] = placed + 1, sizes[column] + 1
    return edges[:placed], sizes


@inner
def _count_values(
    column: np.ndarray,
    column_classes: np.ndarray,
    n_rows: int,
    values: np.ndarray,
    counts: np.ndarray,
    firsts: np.ndarray,
    classes: np.ndarray,
) -> int:
    """List the distinct values, their counts, and where each one's rows start in `classes`.

    Zeros are left out of `classes`, so that a sparse table gets the cuts of a dense one.
    """
    zeros = n_rows - len(column)
    for value in column:
        zeros += value == 0
    n = n_listed = 0
    for i in range(len(column) + 1):
        value = column[i] if i < len(column) else np.inf
        if zeros and value > 0:
            values[n], counts[n], firsts[n] = 0, zeros, n_listed
            n, zeros = n + 1, 0
        if value == np.inf:
            break
        if value != 0:
            if n == 0 or value != values[n - 1]:
                values[n], counts[n], firsts[n] = value, 0, n_listed
                n += 1
            counts[n - 1] += 1
            classes[n_listed] = column_classes[i]
            n_listed += 1
    firsts[n] = n_listed
    return n


@inner
def _find_telling(
    classes: np.ndarray,
    firsts: np.ndarray,
    n_rows: int,
    tallies: np.ndarray,
    stack: np.ndarray,
    merits: np.ndarray,
) -> None:
    """Give the cut after each value its evidence, in nats beyond what it needs."""
    n, half = len(firsts) - 1, max(n_rows // _STRETCHES, _SHORTEST_STRETCH) // 2
    needed, start = np.log(n_rows), 0
    while start < n - 1:
        middle = start + 1
        while middle < n - 1 and firsts[middle] - firsts[start] < half:
            middle += 1
        stop = middle + 1
        while stop < n and firsts[stop] - firsts[middle] < half:
            stop += 1
        stack[0, 0], stack[0, 1], top = start, stop, 0
        while top >= 0:
            low, high = stack[top, 0], stack[top, 1]
            cut = _search(classes, firsts, low, high, needed, tallies, merits)
            top -= 1
            if cut:
                stack[top + 1, 0], stack[top + 1, 1] = low, cut
                stack[top + 2, 0], stack[top + 2, 1] = cut, high
                top += 2
        start = middle if stop < n else n


@inlined
def _search(
    classes: np.ndarray,
    firsts: np.ndarray,
    low: int,
    high: int,
    needed: float,
    tallies: np.ndarray,
    merits: np.ndarray,
) -> int:
    """Try the cuts and single values of one stretch. Gives its best cut if telling, or 0."""
    whole, below, size = tallies[0], tallies[1], firsts[high] - firsts[low]
    squares_above = 0
    for label in classes[firsts[low] : firsts[high]]:
        squares_above += 2 * whole[label] + 1
        whole[label] += 1

    # Gini's score picks the cut, as it needs no logarithms.
    best, best_score, squares_below = 0, 0.0, 0
    for value in range(low, high - 1):
        for label in classes[firsts[value] : firsts[value + 1]]:
            squares_above -= 2 * (whole[label] - below[label]) - 1
            squares_below += 2 * below[label] + 1
            below[label] += 1
        n_below = firsts[value + 1] - firsts[low]
        score = squares_below / max(n_below, 1) + squares_above / max(size - n_below, 1)
        if score > best_score:
            best, best_score = value + 1, score
    for label in range(len(below)):
        below[label] = 0

    for value in range(low + 1, high - 1):
        own = classes[firsts[value] : firsts[value + 1]]
        if len(own) >= _LEAST_REPEATS:
            merit = _evidence(own, whole, size, below) - needed
            merits[value - 1], merits[value] = (
                max(merits[value - 1], merit),
                max(merits[value], merit),
            )
    merit = _evidence(classes[firsts[low] : firsts[best]], whole, size, below) - needed
    for label in range(len(whole)):
        whole[label] = 0
    if best == 0 or merit <= 0:
        return 0
    merits[best - 1] = max(merits[best - 1], merit)
    return best


@inner
def _evidence(part: np.ndarray, whole: np.ndarray, size: int, room: np.ndarray) -> float:
    """The log likelihood ratio that `part` has other classes than the rest, less its allowance."""
    for label in part:
        room[label] += 1
    nats = _x_log_x(size) - _x_log_x(len(part)) - _x_log_x(size - len(part)) + _NATS_A_CLASS
    for label in range(len(whole)):
        if whole[label]:
            inside, outside = room[label], whole[label] - room[label]
            nats += _x_log_x(inside) + _x_log_x(outside) - _x_log_x(whole[label]) - _NATS_A_CLASS
            room[label] = 0
    return nats


@inlined
def _x_log_x(count: int) -> float:
    return count * np.log(count) if count > 1 else 0.0


@inner
def _keep_best(merits: np.ndarray, most: int, is_cut: np.ndarray) -> int:
    for kept in range(most):
        best, best_merit = -1, 0.0
        for i in range(len(merits)):
            if merits[i] > best_merit and not is_cut[i]:
                best, best_merit = i, merits[i]
        if best < 0:
            return kept
        is_cut[best] = True
    return most


@inner
def _cut_tails(counts: np.ndarray, max_bins: int, is_cut: np.ndarray) -> int:
    n_rows, last, spent = 0.0, len(counts) - 1, 0
    for count in counts:
        n_rows += count
    for parts in _TAILS:
        for is_top in range(2):
            taken, rows = 0, 0.0
            while taken < last:
                rows += counts[last - taken if is_top else taken]
                if rows > n_rows / max_bins / parts:
                    break
                taken += 1
            cut = last - taken if is_top else taken - 1
            if taken and not is_cut[cut]:
                is_cut[cut], spent = True, spent + 1
    return spent


@inner
def _cut_evenly(counts: np.ndarray, n_bins: int, is_cut: np.ndarray) -> None:
    rows_left = 0.0
    for count in counts:
        rows_left += count
    # A very common value fills one bin only, which leaves the other bins to the rest.
    for _ in range(8):
        cap, before, rows_left = max(1.0, rows_left / n_bins), rows_left, 0.0
        for i in range(len(counts)):
            counts[i] = min(counts[i], cap)
            rows_left += counts[i]
        if rows_left == before:
            break

    bins_left, filled = n_bins, 0.0
    for i in range(len(counts) - 1):
        filled += counts[i]
        is_full = (filled + counts[i + 1] / 2) * bins_left > rows_left
        if bins_left > 1 and (is_full or len(counts) - i <= bins_left):
            is_cut[i], bins_left, rows_left, filled = True, bins_left - 1, rows_left - filled, 0.0
