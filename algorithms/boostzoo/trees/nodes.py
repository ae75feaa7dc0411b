"""The shape of a tree: which rows go where."""

from typing import NamedTuple

import numpy as np

# Columns of `Splits.nodes`.
FEATURE, CUT, KIND, LEFT = range(4)
# Kinds of split. With the first two, codes up to CUT go left, and gaps as the name says.
GAPS_LEFT, GAPS_RIGHT, BY_SET = range(3)
LEAF_CUT = 0xFFFF
NO_SETS = np.zeros(0, np.uint32)


class Splits(NamedTuple):
    """A node's right child follows its left, and children come after their parent.

    A leaf is (0, LEAF_CUT, GAPS_LEFT, itself), so a row that reaches it stays there.
    A split BY_SET sends a code right if bit `code % 32` of `sets[CUT + code // 32]` is set. A set
    has a bit for every code of its feature, and the first is that of gaps.
    """

    nodes: np.ndarray  # (nodes, 4) uint32
    sets: np.ndarray  # uint32
    depth: int  # rows stop here, so a smaller number prunes the tree
