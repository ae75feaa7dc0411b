"""With two classes: the probability from which a row counts as positive."""

from dataclasses import dataclass

import numpy as np

from boostbench.deployment.card import Threshold
from boostbench.errors import UserError, unknown
from boostzoo.data.values.categories import Categories

_NEVER = np.nextafter(1.0, 2)


@dataclass(frozen=True)
class Aim:
    """What the threshold is for: a recall, costs, or with neither the least balanced error."""

    positive: str | None = None  # by default, the rarer class
    recall: float | None = None
    costs: tuple[float, float] | None = None  # of a missed positive, and of a false alarm

    def __post_init__(self) -> None:
        if self.recall is not None and not 0 < self.recall <= 1:
            raise UserError(f"--recall is a share above 0 and up to 1, not {self.recall:g}.")
        if self.costs and not all(0 < cost < np.inf for cost in self.costs):
            raise UserError("--costs are two numbers above 0.")

    def __str__(self) -> str:
        if self.recall:
            return f"a recall of {self.recall:g}"
        if self.costs:
            return f"costs of {self.costs[0]:g} a miss and {self.costs[1]:g} a false alarm"
        return "the least balanced error"

    def positive_among(self, classes: np.ndarray, y: np.ndarray) -> int:
        if len(classes) != 2:
            raise UserError(f"A threshold needs two classes, but there are {len(classes):,}.")
        if self.positive is None:
            return int(2 * y.sum() <= len(y))
        if (position := Categories(classes.tolist()).find(self.positive)) is None:
            raise UserError(unknown("class", self.positive, classes.tolist()))
        return position

    def threshold(
        self, positive: str, p: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
    ) -> Threshold:
        """From held-out probabilities `p` of that class."""
        values, hits, alarms = _cuts(p, weights * is_positive, weights * ~is_positive)
        n_positive, n_negative = hits[-1], alarms[-1]
        if min(n_positive, n_negative) <= 0:
            raise UserError("The held-out rows are all of one class, so they set no threshold.")
        if self.recall:
            best = np.argmax(hits / n_positive >= self.recall)
        else:
            miss, alarm = self.costs or (1 / n_positive, 1 / n_negative)
            best = np.argmin(miss * (n_positive - hits) + alarm * alarms)
        return Threshold(positive=positive, value=values[best], aim=str(self))


def _cuts(p: np.ndarray, positives: np.ndarray, negatives: np.ndarray) -> tuple[np.ndarray, ...]:
    """Every threshold that decides otherwise, falling, with its true and its false positives."""
    levels, level_of = np.unique(p.astype(float), return_inverse=True)
    between = (levels[1:] + levels[:-1]) / 2
    hits = np.bincount(level_of, positives)[::-1].cumsum()
    alarms = np.bincount(level_of, negatives)[::-1].cumsum()
    return np.r_[_NEVER, between[::-1], 0], np.r_[0, hits], np.r_[0, alarms]
