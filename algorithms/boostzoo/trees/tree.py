"""A grown tree, and prediction with it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from boostzoo.runtime.arrays import Array, to_device_of
from boostzoo.runtime.compiled import inlined, kernel

# Columns of `Tree.nodes`. A node's right child follows its left; a leaf is its own left child.
FEATURE, CUT, MISSING_LEFT, LEFT = range(4)
_ROWS_AT_ONCE = 1024
_TREES_AT_ONCE = 250
_WORTH_THREADS = 100_000  # rows times trees


@dataclass(frozen=True)
class Tree:
    nodes: np.ndarray
    depth: int  # rows stop here, so a smaller number prunes the tree
    values: np.ndarray  # per node, a class (nodes,) or a score for each class (nodes, classes)

    def apply(self, codes: Array, rows: np.ndarray | None = None) -> Array:
        """The node at which each row stops."""
        if not isinstance(codes, np.ndarray):
            from boostzoo.trees.cuda.grower import descend

            return descend(self.nodes, self.depth, codes if rows is None else codes[rows])
        chosen = np.arange(len(codes), dtype=np.uint32) if rows is None else rows.astype(np.uint32)
        return _descend(self.nodes, self.depth, codes.T, chosen)

    def predict(self, codes: Array, rows: np.ndarray | None = None) -> Array:
        return self.at(self.apply(codes, rows))

    def at(self, nodes: Array) -> Array:
        if isinstance(nodes, np.ndarray):
            return self.values.take(nodes, axis=0)  # several times faster than indexing
        return to_device_of(nodes, self.values)[nodes]

    def add_to(self, scores: np.ndarray, codes: np.ndarray, vote: float) -> None:
        add_trees(scores, [self], [vote], codes)


def add_trees(
    scores: np.ndarray, trees: Sequence[Tree], votes: Any, codes: np.ndarray, threads: int = 1
) -> None:
    """Add each tree's output, times its vote, to `scores`. Threads share out the rows."""
    for start in range(0, len(trees), _TREES_AT_ONCE):
        some = trees[start : start + _TREES_AT_ONCE]
        nodes = np.concatenate([tree.nodes for tree in some])
        values = np.concatenate([tree.values for tree in some]).reshape(len(nodes), -1)
        sizes = np.array([(len(tree.nodes), tree.depth) for tree in some])
        weights = np.array(votes[start : start + _TREES_AT_ONCE], float)
        add = partial(_add_trees, scores, nodes, values, sizes, weights, codes.T)
        rows = np.arange(len(codes), dtype=np.uint32)
        if threads == 1 or len(rows) * len(some) < _WORTH_THREADS:
            add(rows)
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(add, np.array_split(rows, threads)))


@inlined
def goes_right(code: int, cut: int, missing_left: int) -> bool:
    # Adding one wraps the missing code, 255, round to below every cut.
    return (code + missing_left) & 255 > cut + missing_left


@inlined
def _pack(nodes: np.ndarray, packed: np.ndarray) -> None:
    """A word a node, so that each step down takes one load."""
    for i in range(len(nodes)):
        test = (np.int64(nodes[i, CUT]) << 1) | nodes[i, MISSING_LEFT]
        packed[i] = (np.int64(nodes[i, FEATURE]) << 37) | (test << 28) | nodes[i, LEFT]


@inlined
def _walk(
    packed: np.ndarray, depth: int, codes: np.ndarray, rows: np.ndarray, at: np.ndarray
) -> None:
    """A level at a time and with no branches, so that the processor overlaps many rows."""
    for i in range(len(at)):
        at[i] = 0
    for _ in range(depth):
        for i in range(len(at)):
            word = packed[at[i]]
            code = codes[np.uint64(word >> 37), rows[i]]
            at[i] = (word & 0xFFFFFFF) + goes_right(code, (word >> 29) & 255, (word >> 28) & 1)


@inlined
def _add_leaves(scores: np.ndarray, values: np.ndarray, at: np.ndarray, vote: float) -> None:
    """`values` has a row per node: a class, or a score for each class."""
    if values.shape[1] == 1:
        for i in range(len(at)):
            scores[i, np.uint64(values[at[i], 0])] += vote
    else:
        for i in range(len(at)):
            for label in range(scores.shape[1]):
                scores[i, label] += vote * values[at[i], label]


@kernel()
def _descend(nodes: np.ndarray, depth: int, codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    reached, packed = np.empty(len(rows), np.uint32), np.empty(len(nodes), np.int64)
    _pack(nodes, packed)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        _walk(packed, depth, codes, rows[part], reached[part])
    return reached


@kernel()
def _add_trees(
    scores: np.ndarray,
    nodes: np.ndarray,
    values: np.ndarray,
    sizes: np.ndarray,
    votes: np.ndarray,
    codes: np.ndarray,
    rows: np.ndarray,
) -> None:
    """`nodes` and `values` are the trees', end to end, and `sizes` their node counts and depths."""
    room, packed = np.empty(_ROWS_AT_ONCE, np.uint32), np.empty(len(nodes), np.int64)
    _pack(nodes, packed)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part, first = rows[start : start + _ROWS_AT_ONCE], 0
        for tree in range(len(votes)):
            at = room[: len(part)]
            _walk(packed[first:], sizes[tree, 1], codes, part, at)
            _add_leaves(scores[part[0] :], values[first:], at, votes[tree])
            first += sizes[tree, 0]
