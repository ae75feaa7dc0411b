"""A grown tree, and prediction with it."""

from dataclasses import dataclass

import numpy as np

from boostzoo.arrays import Array, beside
from boostzoo.trees.compiled import inlined, kernel

# Columns of `Tree.nodes`. A node's right child follows its left; a leaf is its own left child.
FEATURE, CUT, MISSING_LEFT, LEFT = range(4)
_ROWS_AT_ONCE = 1024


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
        return beside(nodes, self.values)[nodes]

    def add_to(self, scores: np.ndarray, codes: np.ndarray, vote: float) -> None:
        add = _add_classes if self.values.ndim == 1 else _add_scores
        add(scores, self.values, self.apply(codes), vote)


@inlined
def goes_right(code: int, cut: int, missing_left: int) -> bool:
    # Adding one wraps the missing code, 255, round to below every cut.
    return (code + missing_left) & 255 > cut + missing_left


@kernel()
def _descend(nodes: np.ndarray, depth: int, codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A level at a time and with no branches, so that the processor overlaps many rows."""
    reached = np.zeros(len(rows), np.uint32)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        at, part = reached[start : start + _ROWS_AT_ONCE], rows[start : start + _ROWS_AT_ONCE]
        for _ in range(depth):
            for i in range(len(at)):
                node = at[i]
                code = codes[nodes[node, FEATURE], part[i]]
                right = goes_right(code, nodes[node, CUT], nodes[node, MISSING_LEFT])
                at[i] = nodes[node, LEFT] + right
    return reached


@kernel()
def _add_classes(scores: np.ndarray, classes: np.ndarray, nodes: np.ndarray, vote: float) -> None:
    for row in range(len(nodes)):
        scores[row, classes[nodes[row]]] += vote


@kernel()
def _add_scores(scores: np.ndarray, values: np.ndarray, nodes: np.ndarray, vote: float) -> None:
    for row in range(len(nodes)):
        for label in range(scores.shape[1]):
            scores[row, label] += vote * values[nodes[row], label]
