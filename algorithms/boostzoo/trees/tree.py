"""A grown tree, and many of them packed for prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from array_api_compat import array_namespace

from boostzoo.runtime.arrays import Array
from boostzoo.runtime.compiled import count_parts
from boostzoo.trees.codes import Codes
from boostzoo.trees.cpu.descent import add_trees, descend
from boostzoo.trees.cpu.table import as_table
from boostzoo.trees.nodes import NO_SETS, Splits


@dataclass(frozen=True)
class Tree:
    """`Splits`, and for each node a class, a number, or a row of scores.

    With two classes the row may hold the second's score alone, and the first's is its negative.
    """

    nodes: np.ndarray
    depth: int
    values: np.ndarray
    sets: np.ndarray = field(default_factory=lambda: NO_SETS)

    @classmethod
    def of(cls, splits: Splits, values: np.ndarray) -> "Tree":
        return cls(splits.nodes, splits.depth, values, splits.sets)

    @property
    def splits(self) -> Splits:
        return Splits(self.nodes, self.sets, self.depth)

    @property
    def kind(self) -> str:
        if self.values.ndim > 1:
            return f"{self.values.shape[1]} scores"
        return "numbers" if self.values.dtype.kind == "f" else "classes"

    def apply(self, codes: Codes, rows: np.ndarray | None = None) -> np.ndarray:
        """The node at which each row stops."""
        return descend(self.splits, codes, rows, threads=1)

    def predict(self, codes: Codes, rows: np.ndarray | None = None) -> np.ndarray:
        return self.values.take(self.apply(codes, rows), axis=0)

    def add_to(self, scores: np.ndarray, codes: Codes, vote: float) -> None:
        Forest([self], [vote]).add_to(scores, codes)


class Forest:
    """Trees of one kind with their votes, end to end in one array."""

    def __init__(self, trees: Sequence[Tree], votes: Any) -> None:
        self.kind, self.votes = trees[0].kind, np.array(votes, float)
        self.nodes = np.concatenate([tree.nodes for tree in trees])
        self.sets = np.concatenate([tree.sets for tree in trees])
        self.values = np.concatenate([tree.values for tree in trees]).reshape(len(self.nodes), -1)
        sizes = np.array([(len(tree.nodes), len(tree.sets)) for tree in trees])
        self.index = np.zeros((len(trees) + 1, 3), np.int64)
        self.index[1:, :2] = sizes.cumsum(axis=0)
        self.index[:-1, 2] = [tree.depth for tree in trees]
        self._highest = self.values.max()

    def add_to(
        self,
        scores: np.ndarray,
        codes: Codes,
        start: int = 0,
        stop: int | None = None,
        threads: int = 1,
    ) -> None:
        """Add the outputs of the trees from `start` to `stop`, each times its vote."""
        scores = scores[:, None] if scores.ndim == 1 else scores
        self._check(scores, len(codes))
        votes = self.votes[start:stop]
        trees = self.nodes, self.sets, self.values, self.index[start:], votes
        n_parts = min(count_parts(len(scores) * len(votes)), 1 + len(scores) // 512)
        add_trees(threads, n_parts, *trees, self.kind == "classes", as_table(codes), scores)

    def _check(self, scores: np.ndarray, n_rows: int) -> None:
        """The kernel would write wherever it was told to."""
        n_columns, given = scores.shape[1], self.values.shape[1]
        if self.kind == "numbers" and n_columns > 1:
            raise ValueError(
                "A tree from fit_values gives one number a row, so it cannot tell which class to "
                "add it to. Give it one column, as in tree.add_to(scores[:, k], X, vote)."
            )
        if self.kind == "classes":
            fits = self._highest < n_columns
        else:
            fits = given == n_columns or (given, n_columns) == (1, 2)
        if not fits or len(scores) != n_rows:
            raise ValueError(
                f"scores has shape {scores.shape}, which does not suit {n_rows} rows and a tree "
                f"of {self.kind}."
            )


def by_class(labels: Array) -> Array:
    """A table with a column for each class, from one with a column for each label."""
    if labels.shape[1] > 1:
        return labels
    return array_namespace(labels).concat([-labels, labels], axis=1)
