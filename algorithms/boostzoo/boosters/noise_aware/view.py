"""One round's view of the rows: a few features, each cut at a few places."""

from typing import NamedTuple

import numpy as np

REACH = np.float32(4)  # standard deviations; an outlier counts as no more than this in a mix


class View(NamedTuple):
    """A feature's code is 0 for a gap, and otherwise one more than the cuts that it is above."""

    columns: np.ndarray  # taken as they are
    mixed: np.ndarray  # (mixes, columns in each)
    anchors: np.ndarray  # likewise: a direction's weights, or the point that a distance is from
    n_directions: int  # the first mixes; the others are distances
    cuts: np.ndarray  # (features, cuts)
    n_categorical: int = 0  # the first columns, whose values are codes already
