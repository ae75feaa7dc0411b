"""A tree's weights, rounded to integers and packed for the grower.

An entry is one int64, with its row in the low half. With two sums, the high half is its amount,
negative for the first sum. With more, the high half is its row, from 1, in a table of amounts,
whose rows are either (sum, amount) or a signed amount for each label.
"""

from typing import NamedTuple

import numpy as np
from numba import prange

from boostzoo.runtime.compiled import RowPass, count_parts, inlined, kernel, part_of
from boostzoo.trees.backend import Entries
from boostzoo.trees.cpu.histogram import ONE_SUM
from boostzoo.trees.cpu.lanes import LANES, load, load_signed, store
from boostzoo.trees.criteria import SCALE

_EVERY_ROW, _NO_LABELS = np.zeros(0, np.uint32), np.zeros(0, np.intp)
# Columns of a part's tally.
_SQUARES, _EMPTY = range(2)


class Rounded(NamedTuple):
    count: int  # of the entries that have an amount, which are now the first
    total: np.ndarray  # (width,)
    scale: float
    typical: float  # sum(a^2) / sum(a) over the amounts


def amounts_shape(entries: Entries, width: int) -> tuple[int, int]:
    if width == 2:
        return 0, ONE_SUM
    return len(entries.weights), width // 2 if entries.labels is None else ONE_SUM


def round_entries(
    entries: Entries,
    paired: bool,
    width: int,
    packed: np.ndarray,
    amounts: np.ndarray,
    threads: int,
) -> Rounded:
    """Fill in `packed`, an item for each entry, and `amounts`, which has `amounts_shape`."""
    rows = _EVERY_ROW if entries.rows is None else entries.rows.astype(np.uint32, copy=False)
    weights = np.ascontiguousarray(entries.weights)
    weights = weights[:, None] if weights.ndim == 1 else weights
    n_parts = count_parts(weights.size)
    heaviest = _heaviest_column(threads, n_parts, weights)
    scale = SCALE / heaviest if heaviest > 1e-290 else 0.0
    totals, tallies = np.zeros((n_parts, width + LANES), np.int32), np.zeros((n_parts, 2))
    if entries.labels is None and width > 2:
        _round_table(threads, n_parts, rows, weights, scale, packed, amounts, totals, tallies)
    else:
        labels = _NO_LABELS if entries.labels is None else np.ascontiguousarray(entries.labels)
        given = rows, labels, weights.ravel(), scale, paired
        _round_singly(threads, n_parts, *given, packed, amounts, totals, tallies)
    count, typical = _add_up(packed, totals, tallies)
    return Rounded(count, totals[0, :width], scale, typical)


@RowPass
def _heaviest_column(n_parts: int, weights: np.ndarray) -> float:
    n_columns = weights.shape[1]
    sums = np.empty((n_parts, n_columns + LANES))  # padded, lest threads share a cache line
    for part in prange(n_parts):
        _sum_sizes(weights[part_of(len(weights), part, n_parts)], sums[part])
    heaviest = 0.0
    for column in range(n_columns):
        total = 0.0
        for other in range(n_parts):
            total += sums[other, column]
        heaviest = max(heaviest, total)
    return heaviest


@inlined
def _sum_sizes(weights: np.ndarray, sums: np.ndarray) -> None:
    if weights.shape[1] == 1:
        even = odd = 0.0
        for pair in range(len(weights) // 2):
            even, odd = even + abs(weights[2 * pair, 0]), odd + abs(weights[2 * pair + 1, 0])
        sums[0] = even + odd + (abs(weights[-1, 0]) if len(weights) % 2 else 0.0)
        return
    for column in range(weights.shape[1]):
        sums[column] = 0
    for entry in range(len(weights)):
        for column in range(weights.shape[1]):
            sums[column] += abs(weights[entry, column])


@RowPass
def _round_singly(
    n_parts: int,
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    scale: float,
    paired: bool,
    packed: np.ndarray,
    amounts: np.ndarray,
    totals: np.ndarray,
    tallies: np.ndarray,
) -> None:
    """For entries that each add to one sum."""
    for part in prange(n_parts):
        span = part_of(len(weights), part, n_parts)
        own_rows, own_labels, own, out = rows[span], labels[span], weights[span], packed[span]
        squares = empty = net = size = 0
        if len(amounts) == 0:
            for i in range(len(own)):
                amount = np.int64(np.int32(np.rint(own[i] * scale)))
                if len(labels):
                    amount = amount if own_labels[i] else -amount
                out[i] = amount << 32 | (np.int64(own_rows[i]) if len(rows) else span.start + i)
                net, size = net + amount, size + abs(amount)
                squares, empty = squares + amount * amount, empty + (amount == 0)
            totals[part, 0], totals[part, 1] = (size - net) // 2, (size + net) // 2
        else:
            for i in range(len(own)):
                entry, amount = span.start + i, np.int64(np.rint(own[i] * scale))
                column = 2 * own_labels[i] + (amount > 0) if paired else np.int64(own_labels[i])
                amounts[entry, 0], amounts[entry, 1] = column, abs(amount)
                totals[part, column] += abs(amount)
                row = np.int64(own_rows[i]) if len(rows) else entry
                out[i] = (entry + 1 if amount else 0) << 32 | row
                squares, empty = squares + amount * amount, empty + (amount == 0)
        tallies[part, _SQUARES], tallies[part, _EMPTY] = squares, empty


@RowPass
def _round_table(
    n_parts: int,
    rows: np.ndarray,
    weights: np.ndarray,
    scale: float,
    packed: np.ndarray,
    amounts: np.ndarray,
    totals: np.ndarray,
    tallies: np.ndarray,
) -> None:
    """For entries with a signed weight for every label."""
    for part in prange(n_parts):
        span, total, half = part_of(len(weights), part, n_parts), totals[part], amounts.shape[1]
        all_squares, empty = 0.0, 0
        for entry in range(span.start, span.stop):
            own, out, squares = weights[entry], amounts[entry], 0
            for label in range(len(own)):
                out[label] = amount = np.int32(np.rint(own[label] * scale))
                squares += np.int64(amount) * amount >> 8
            has_amount = squares > 0
            for label in range(0 if has_amount else len(own)):
                has_amount |= out[label] != 0
            for at in range(0, half, LANES // 2):
                store(total, 2 * at, load(total, 2 * at) + load_signed(out, at))
            row = np.int64(rows[entry]) if len(rows) else entry
            packed[entry] = (entry + 1 if has_amount else 0) << 32 | row
            all_squares, empty = all_squares + 256.0 * squares, empty + (not has_amount)
        tallies[part, _SQUARES], tallies[part, _EMPTY] = all_squares, empty


@kernel()
def _add_up(packed: np.ndarray, totals: np.ndarray, tallies: np.ndarray) -> tuple[int, float]:
    """Sum the parts into the first, and drop the entries with no amount."""
    squares = empty = size = 0.0
    for part in range(len(totals)):
        squares, empty = squares + tallies[part, _SQUARES], empty + tallies[part, _EMPTY]
        for column in range(totals.shape[1]):
            size += totals[part, column]
            totals[0, column] += totals[part, column] if part else 0
    count = len(packed)
    if empty:
        count = 0
        for entry in packed:
            packed[np.uint64(count)] = entry
            count += entry >> 32 != 0
    return count, squares / max(size, 1.0)
