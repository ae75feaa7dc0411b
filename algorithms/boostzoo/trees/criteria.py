"""What a tree sums, and how it scores a split from the sums.

A back end turns weights into integers, so sums are exact and no order of work changes a tree.

An ordered feature is tried at every cut, with gaps on either side. The cut goes in the middle of
the bins that the node has no rows in. If the node has no gaps, they go as the feature's median.

A categorical feature is split in two sets, in which gaps count as a category. With
`row` = smoothing * sum(a^2) / sum(a) over all of the tree's amounts a, and `prior` = PRIOR_ROWS *
row, each label gives each of the node's categories

    hits, base   as the criterion says; p is hits / base of the whole node
    lean       = (hits - p * base) / (base + prior)
    signal     = lean * (hits - p * base)
    chance     = p * (1 - p) * min(base, row) * base / (base + prior)

The label with the most signal, summed over the categories, puts them in order of lean, and every
cut of that order is tried. Past RANKED categories, the range of lean is cut into that many equal
steps instead. With more than two sums no order need hold the best split, so up to EVERY_SUBSET
categories every subset is tried. Categories that the node has no rows of go with its heavier side.

Many categories can always be split to look good, so the gain is multiplied by the share of that
label's signal that chance does not explain, if any. With n categories, of which FREE
give no more room for luck than an ordered feature has, the share is

    1 - CHANCE * max(0, 1 - FREE / n) * sum(chance) / sum(signal)
"""

from dataclasses import dataclass

import numpy as np

SCALE = 2.0**30  # what weights add up to. A row under a billionth of the total sits out the round.
MAX_HISTOGRAM_BYTES = 1 << 30

PRIOR_ROWS = 20.0
CHANCE = 3.0
FREE = 8.0
RANKED = 32
EVERY_SUBSET = 5


@dataclass(frozen=True)
class Gini:
    """A sum for each class. A side scores sum_k (its weight in class k)^2 / its weight.

    A class's hits are its weight, and their base is the weight of all classes.
    """

    n_classes: int

    @property
    def width(self) -> int:
        return self.n_classes

    def mistakes(self, totals: np.ndarray) -> np.ndarray:
        """The weight that each node would get wrong as a leaf. With none, it is not split."""
        return totals.sum(axis=1) - totals.max(axis=1)


@dataclass(frozen=True)
class Signs:
    """Two sums for each label: the weight that wants it voted down, then up.

    A side scores sum_k (up - down)^2 / (up + down). A label's hits are up, and their base is
    up + down. Two classes need one label, the second's, and then splits rank as by `Gini(2)`.
    """

    n_labels: int

    @classmethod
    def for_classes(cls, n_classes: int) -> "Signs":
        return cls(1 if n_classes == 2 else n_classes)

    @property
    def width(self) -> int:
        return 2 * self.n_labels

    def mistakes(self, totals: np.ndarray) -> np.ndarray:
        return np.minimum(totals[:, 0::2], totals[:, 1::2]).sum(axis=1)


Criterion = Gini | Signs
