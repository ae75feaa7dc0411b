"""How far a mean over fits on one data set may be off, by the luck of its rows and of its fits.

The test rows' share is worked out from what each row adds to a fit's loss, summed over the fits
that tested it. So a row counts once, whether the fits share all their test rows, some or none.
The fits' share is what their losses differ by beyond what their different rows explain.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

ALPHA = 0.05
TINY = 1e-30  # keeps a variance of zero from dividing


class Tested(NamedTuple):
    """One fit of each of some boosters, on the same test rows."""

    losses: np.ndarray  # by booster
    units: np.ndarray  # by row: its number in the data, or that of its group
    effects: np.ndarray  # by row and booster: what the row adds to the loss; they sum to zero
    worth: float = 1.0  # of a unit, in rows of equal weight; a rare class makes it less than 1


def side_by_side(boosters: Sequence[Tested]) -> Tested:
    """Several boosters' fits on the same rows, as one."""
    losses, _, effects, _ = zip(*boosters, strict=True)
    return boosters[0]._replace(losses=np.hstack(losses), effects=np.hstack(effects))


class Variance(NamedTuple):
    """Of a mean loss, or of the gap between two. The fields may be arrays."""

    of_rows: np.ndarray
    of_fits: np.ndarray  # as seen among the fits
    explained: np.ndarray  # what `of_fits` would be if the fits differed only in their rows
    row_freedom: np.ndarray
    fit_freedom: np.ndarray

    def parts(self) -> tuple[np.ndarray, np.ndarray]:
        """The two independent shares, stacked, and the degrees of freedom of each."""
        excess = np.maximum(self.of_fits - self.explained, 0)
        *shares, by_row, by_fit = np.broadcast_arrays(
            self.of_rows, excess, self.row_freedom, self.fit_freedom
        )
        return np.stack(shares), np.stack([by_row, by_fit])


@dataclass(frozen=True)
class Spread:
    """The fits of some boosters on one data set. The matrices are covariances of mean losses."""

    losses: np.ndarray  # by fit and booster
    of_rows: np.ndarray
    explained: np.ndarray
    units: float  # the distinct rows or groups tested, or as many as they are worth

    @classmethod
    def of(cls, fits: Iterable[Tested]) -> Self:
        losses, worth = [], []
        seen, summed, squared = np.zeros(0, bool), np.zeros((0, 1)), np.zeros(1)
        for fit in fits:
            size = max(len(seen), fit.units.max(initial=0) + 1)
            by_unit = np.stack([np.bincount(fit.units, row, size) for row in fit.effects.T], axis=1)
            seen = np.pad(seen, (0, size - len(seen)))
            seen[fit.units] = True
            summed = np.pad(summed, [(0, size - len(summed)), (0, 0)]) + by_unit
            squared = squared + by_unit.T @ by_unit
            losses.append(fit.losses)
            worth.append(fit.worth)
        count, units = len(losses), float(seen.sum() * np.mean(worth))
        of_rows = summed.T @ summed / count**2
        explained = (squared / count - of_rows) / max(count - 1, 1)
        unbiased = units / max(units - 1, 1)
        return cls(np.array(losses), unbiased * of_rows, unbiased * explained, units)

    def variance(self, weights: np.ndarray) -> Variance:
        """That of each row of `weights` times the boosters' mean losses."""
        count = len(self.losses)
        of_rows, explained = (
            np.maximum(((weights @ matrix) * weights).sum(axis=1), 0)
            for matrix in (self.of_rows, self.explained)
        )
        return Variance(
            of_rows=of_rows,
            of_fits=(self.losses @ weights.T).var(axis=0) / max(count - 1, 1),
            explained=explained,
            row_freedom=np.full(len(weights), max(self.units - 1, 1)),
            fit_freedom=np.full(len(weights), max(count - 1, 1)),
        )


def interval(
    loss: np.ndarray, variance: Variance, most: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a mean loss that lies between 0 and `most`, or has no upper bound."""
    shares, freedom = variance.parts()
    # Each share has its own Student's margin (Banerjee). With one degree of freedom that is 12.7
    # standard errors, which would often stretch a steady booster's interval from 0 to 100.
    reach = stats.t.isf(ALPHA / 2, np.maximum(freedom, 2))
    margin = np.sqrt((reach**2 * shares).sum(axis=0) + TINY)
    if most is None:
        # A few rows hold much of such a loss, so it is likelier too low than too high. The interval
        # leans that way, as on a log scale, by no more than half its margin.
        lean = margin**2 / (2 * np.maximum(np.abs(loss), margin))
        low = loss + lean - margin
        return np.where(loss < 0, low, np.maximum(low, 0)), loss + lean + margin
    # Wilson's interval, for the number of rows that would give this margin (Korn and Graubard).
    # One row's worth is added to both sides, so that a loss of zero counts the rows tested.
    share, one_row = loss / most, 1 / (variance.row_freedom + 1)
    error = margin / most / stats.norm.isf(ALPHA / 2)
    rows = (share * (1 - share) + one_row) / (error**2 + one_row**2)
    low, high = proportion_confint(share * rows, rows, ALPHA, method="wilson")
    return most * low, most * high
