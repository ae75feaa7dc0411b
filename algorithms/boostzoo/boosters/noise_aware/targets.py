"""Training through a noise matrix, with a learner that takes one label and one weight a row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from array_api_compat import array_namespace

from boostzoo.noise.labels import Labels
from boostzoo.runtime.arrays import Array

Put = Callable[[np.ndarray], Array]


def cautious_support(labels: Labels, matrix: np.ndarray, caution: float) -> np.ndarray:
    """As `Labels.support`, with `caution` times the odds that a label says nothing of its row."""
    if not caution:
        return np.eye(labels.n_classes, dtype=np.float32)[labels.corrected]
    support = labels.support(matrix)
    return (support + (caution - 1) * support.min(axis=1, keepdims=True)).astype(np.float32)


@dataclass(frozen=True)
class Targets:
    """A label either says nothing of its row, or points to a class: its own, or a partner's.

    So the gradient through the matrix is the usual one for the class pointed to, times the
    probability that the label points at all. The arrays are on the learner's device.
    """

    labels: Array
    places: Array  # of those labels, in a flattened table of rows by classes
    floor: Array | None  # each row's support for every class alike; None if no row has any
    above: Array | None  # (rows, classes): the rest of it; None if it is 1 for the label alone

    @classmethod
    def of(cls, labels: Labels, support: np.ndarray, put: Put) -> "Targets":
        y, floor = labels.corrected, support.min(axis=1)
        places, above = np.arange(len(y)) * labels.n_classes + y, support - floor[:, None]
        own = above.ravel()[places] + np.float32(1e-9)
        if (above.sum(axis=1) > 1.001 * own).any():
            return cls(put(y), put(places), put(floor), put(above))
        return cls(put(y), put(places), put(floor / own) if floor.any() else None, None)

    def draw(self, p: Array, seed: int, put: Put) -> tuple[Array, Array]:
        """Each row's class and the trust in it, for a model whose probabilities are `p`."""
        if self.floor is None:
            return self.labels, 1
        if self.above is None:
            p_label = p.reshape(-1)[self.places]
            return self.labels, p_label / (p_label + self.floor)
        xp = array_namespace(p)
        running = xp.cumulative_sum(p * self.above, axis=1)
        pointing = running[:, -1]
        luck = put(np.random.default_rng([seed, 1]).random(len(p), np.float32))
        classes = xp.sum(running[:, :-1] <= (luck * pointing)[:, None], axis=1)
        return classes, pointing / (pointing + self.floor + 1e-30)
