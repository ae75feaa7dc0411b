"""Taking rows down trees. No step branches on a row, so the processor overlaps many."""

import numpy as np
from numba import prange

from boostzoo.runtime.compiled import RowPass, count_parts, glue, inlined, inner, part_of
from boostzoo.trees.codes import SparseCodes
from boostzoo.trees.cpu.table import Table, as_table, is_sparse, sparse_code
from boostzoo.trees.nodes import BY_SET, CUT, FEATURE, KIND, LEFT, Splits

# Columns of the index of a forest's trees.
FIRST_NODE, FIRST_SET, DEPTH = range(3)
_ROWS_AT_ONCE = 1024
_FEW_ROWS = 16
_MOST_SWEPT = 48  # nodes in a level
_SWEPT_CODES = 64  # of a feature that is split by set
_EVERY_ROW = np.zeros(0, np.uint32)


def descend(
    splits: Splits, codes: np.ndarray | SparseCodes, rows: np.ndarray | None, threads: int
) -> np.ndarray:
    """The node at which each row stops."""
    reached = np.empty(len(codes if rows is None else rows), np.uint32)
    chosen = _EVERY_ROW if rows is None else rows.astype(np.uint32)
    n_parts = count_parts(len(reached) * splits.depth // 2)
    _descend(threads, n_parts, *splits, as_table(codes), chosen, reached)
    return reached


@RowPass
@glue
def _descend(
    n_parts: int,
    nodes: np.ndarray,
    sets: np.ndarray,
    depth: int,
    table: Table,
    rows: np.ndarray,
    reached: np.ndarray,
) -> None:
    for part in prange(n_parts):
        span, room = part_of(len(reached), part, n_parts), np.empty(_ROWS_AT_ONCE, np.uint16)
        for start in range(span.start, span.stop, _ROWS_AT_ONCE):
            stop = min(start + _ROWS_AT_ONCE, span.stop)
            if len(rows):
                for i in range(start, stop):
                    reached[i] = _walk_one(nodes, sets, depth, table, np.int64(rows[i]))
            else:
                _walk(nodes, sets, depth, table, np.int64(start), reached[start:stop], room)


@RowPass
@glue
def add_trees(
    n_parts: int,
    nodes: np.ndarray,
    sets: np.ndarray,
    values: np.ndarray,
    index: np.ndarray,
    votes: np.ndarray,
    gives_classes: bool,
    table: Table,
    scores: np.ndarray,
) -> None:
    """Add each tree's output times its vote. `index` has a row past the last tree's."""
    for part in prange(n_parts):
        span, room = part_of(len(scores), part, n_parts), np.empty(2 * _ROWS_AT_ONCE, np.uint32)
        for start in range(span.start, span.stop, _ROWS_AT_ONCE):
            some = scores[start : min(start + _ROWS_AT_ONCE, span.stop)]
            _add_to_some(nodes, sets, values, index, votes, gives_classes, table, start, some, room)


@inner
def _add_to_some(
    nodes: np.ndarray,
    sets: np.ndarray,
    values: np.ndarray,
    index: np.ndarray,
    votes: np.ndarray,
    gives_classes: bool,
    table: Table,
    start: int,
    scores: np.ndarray,
    room: np.ndarray,
) -> None:
    if len(scores) >= _FEW_ROWS or is_sparse(table):
        at, more_room = room[: len(scores)], room[_ROWS_AT_ONCE:].view(np.uint16)
        for tree in range(len(votes)):
            first = index[tree, FIRST_NODE]
            own_sets = sets[index[tree, FIRST_SET] : index[tree + 1, FIRST_SET]]
            _walk(
                nodes[first:], own_sets, index[tree, DEPTH], table, np.int64(start), at, more_room
            )
            leaves, vote = values[first:], votes[tree]
            for i in range(len(at)):
                _add_leaf(scores, i, leaves, at[i], vote, gives_classes)
        return

    # Too few rows to overlap, so many trees take a step at once instead.
    for i in range(len(scores)):
        row = np.uint64(start + i)
        for first_tree in range(0, len(votes), _FEW_ROWS):
            trees, depth = index[first_tree : min(first_tree + _FEW_ROWS, len(votes))], 0
            for tree in range(len(trees)):
                room[tree], depth = 0, max(depth, trees[tree, DEPTH])
            for level in range(depth):
                for tree in range(len(trees)):
                    node = nodes[np.uint64(trees[tree, FIRST_NODE] + room[tree])]
                    code = table.columns[node[FEATURE], row]
                    if len(sets):
                        right = _goes_right(node, sets, trees[tree, FIRST_SET], code)
                    else:
                        right = _passes_cut(node, code)
                    room[tree] = node[LEFT] + right if level < trees[tree, DEPTH] else room[tree]
            for tree in range(len(trees)):
                leaf = np.uint64(trees[tree, FIRST_NODE] + room[tree])
                _add_leaf(scores, i, values, leaf, votes[first_tree + tree], gives_classes)


@inlined
def _add_leaf(
    scores: np.ndarray, i: int, values: np.ndarray, leaf: int, vote: float, gives_classes: bool
) -> None:
    if gives_classes:
        scores[i, np.uint64(values[leaf, 0])] += vote
    elif values.shape[1] < scores.shape[1]:  # the second of two classes stands for both
        scores[i, 0] -= vote * values[leaf, 0]
        scores[i, 1] += vote * values[leaf, 0]
    else:
        for label in range(scores.shape[1]):
            scores[i, label] += vote * values[leaf, label]


@inlined
def _passes_cut(node: np.ndarray, code: int) -> bool:
    # Taking one away wraps the code of gaps round to above every cut.
    return np.uint16(code - node[KIND]) > np.uint16(node[CUT] - node[KIND])


@inlined
def _goes_right(node: np.ndarray, sets: np.ndarray, first_set: int, code: int) -> bool:
    word = sets[np.uint64(min(first_set + node[CUT] + (code >> 5), len(sets) - 1))]
    by_set = node[KIND] == BY_SET
    return (by_set & (word >> (code & 31) & 1 != 0)) | ((not by_set) & _passes_cut(node, code))


@inlined
def _walk_one(nodes: np.ndarray, sets: np.ndarray, depth: int, table: Table, row: int) -> int:
    at = np.uint32(0)
    for _ in range(depth):
        node = nodes[at]
        feature = np.int64(node[FEATURE])
        code = sparse_code(table, row, feature) if is_sparse(table) else table.columns[feature, row]
        right = _goes_right(node, sets, np.int64(0), code) if len(sets) else _passes_cut(node, code)
        at = np.uint32(node[LEFT] + right)
    return at


@inner
def _walk(
    nodes: np.ndarray,
    sets: np.ndarray,
    depth: int,
    table: Table,
    start: int,
    at: np.ndarray,
    room: np.ndarray,
) -> None:
    """Take the rows from `start` down a tree, a level at a time."""
    if is_sparse(table):
        for i in range(len(at)):
            at[i] = _walk_one(nodes, sets, depth, table, start + i)
        return
    columns = table.columns
    swept = _sweep(nodes, sets, depth, columns, start, room[: len(at)])
    for i in range(len(at)):
        at[i] = room[i]
    for _ in range(swept, depth):
        if len(sets):
            for i in range(len(at)):
                node = nodes[at[i]]
                code = columns[node[FEATURE], np.uint64(start + i)]
                at[i] = node[LEFT] + _goes_right(node, sets, np.int64(0), code)
        else:
            for i in range(len(at)):
                node = nodes[at[i]]
                at[i] = node[LEFT] + _passes_cut(node, columns[node[FEATURE], np.uint64(start + i)])


@inlined
def _sweep(
    nodes: np.ndarray, sets: np.ndarray, depth: int, columns: np.ndarray, start: int, at: np.ndarray
) -> int:
    """Try every node of the top levels on every row, and say how many levels that was.

    That takes no lookups, and so a vector of rows at a time.
    """
    for i in range(len(at)):
        at[i] = 0
    first, stop = 0, 1
    for level in range(depth):
        n_split, highest = 0, np.uint16(0)
        for number in range(first, stop):
            n_split += nodes[number, LEFT] != number
            if nodes[number, KIND] == BY_SET:
                column = columns[nodes[number, FEATURE]][start:]
                for i in range(len(at)):
                    highest = max(highest, column[i])
        if n_split > _MOST_SWEPT or highest >= _SWEPT_CODES:
            return level
        for number in range(first, stop):
            if nodes[number, LEFT] != number:
                column = columns[nodes[number, FEATURE]][start:]
                _sweep_node(nodes[number], np.uint16(number), sets, column, at)
        first, stop = stop, stop + 2 * n_split
    return depth


@inlined
def _sweep_node(
    node: np.ndarray, number: int, sets: np.ndarray, column: np.ndarray, at: np.ndarray
) -> None:
    to_left = np.uint16(node[LEFT] - number)
    if node[KIND] == BY_SET:
        low, high = sets[node[CUT]], sets[min(node[CUT] + 1, len(sets) - 1)]
        for i in range(len(at)):
            right = (
                np.uint32(low if column[i] < 32 else high) & np.uint32(1 << (column[i] & 31)) != 0
            )
            at[i] += (to_left + right) & -np.int64(at[i] == number)
    else:
        kind, cut = np.uint16(node[KIND]), np.uint16(node[CUT] - node[KIND])
        for i in range(len(at)):
            right = np.uint16(column[i] - kind) > cut
            at[i] += (to_left + right) & -np.int64(at[i] == number)
