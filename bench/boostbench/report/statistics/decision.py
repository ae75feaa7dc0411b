"""Which rivals are behind the leader by more than chance.

A rival is behind when two tests agree. The first is the pair's own, which holds however erratic
the two are. The second allows for the leader having been picked from a field: it is corrected for
every pair among those still in. Rivals go out one at a time, the clearest first, and the field
shrinks, so that a crowd of weak contestants does not hide a gap between the best two.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Protocol

import numpy as np
from scipy import stats

from boostbench.report.statistics.spread import ALPHA, TINY, Spread, Variance

ENOUGH_DATASETS = 6  # with fewer, even a win on each has a p-value over 5%


class Evidence(Protocol):
    """Two-sided p-values, uncorrected. Boosters are known by position, and the leader is 0."""

    def pair_by_pair(self) -> np.ndarray:
        """For each booster, against the leader."""

    def in_field(self, rivals: list[int]) -> np.ndarray:
        """For each of `rivals`, judged by how much they and the leader all vary."""


def p_values(evidence: Evidence) -> np.ndarray:
    """Each booster's corrected p-value against the leader. It is behind if that is under ALPHA."""
    own = evidence.pair_by_pair()
    corrected, rivals, so_far = np.ones(len(own)), list(range(1, len(own))), 0.0
    while rivals:
        pairs = len(rivals) * (len(rivals) + 1) / 2
        p = np.maximum(own[rivals], pairs * evidence.in_field(rivals))
        so_far = max(so_far, p.min())
        corrected[rivals.pop(p.argmin())] = min(so_far, 1)
    return corrected


class OverDatasets:
    """Data sets as a sample of their kind: Wilcoxon's test, then mean ranks within the field."""

    def __init__(self, losses: Sequence[np.ndarray]) -> None:
        """`losses` has an array for each data set, by condition and booster."""
        self.losses = np.concatenate(losses)
        sizes = [len(part) for part in losses]
        # Conditions share their data set's rows, so they are averaged and it counts once.
        self.averaging = np.repeat(np.eye(len(sizes)) / sizes, sizes, axis=1)
        leader = self.losses[:, :1]
        gaps = (self.losses - leader) / (np.abs(self.losses) + np.abs(leader) + TINY)
        self._own = np.array([_signed_rank_test(column) for column in (self.averaging @ gaps).T])

    def pair_by_pair(self) -> np.ndarray:
        return self._own

    def in_field(self, rivals: list[int]) -> np.ndarray:
        if len(rivals) == 1:  # the field is the pair
            return self._own[rivals]
        ranks = self.averaging @ stats.rankdata(self.losses[:, [0, *rivals]], axis=1)
        gaps = (ranks[:, 1:] - ranks[:, :1]).sum(axis=0)
        variance = 2 * ranks.var(axis=1, ddof=1).sum()  # if the names were shuffled on each set
        return _t_test(gaps, variance, np.inf)


class OverFits:
    """A few data sets, taken as they are: t-tests over the fits, then over fits and test rows."""

    def __init__(self, spreads: Sequence[Spread]) -> None:
        self.spreads = spreads
        means = np.array([spread.losses.mean(axis=0) for spread in spreads])
        # Gaps are relative to each data set's usual loss, so that a hard one does not outweigh all.
        sizes = np.abs(means)
        usual = np.maximum(np.median(sizes, axis=1), sizes.mean(axis=1) / len(sizes.T))
        self.scales = 1 / np.where(usual > 0, usual, 1)
        self.gaps = (means - means[:, :1]) * self.scales[:, None]
        self.each = np.eye(len(means.T))

    def pair_by_pair(self) -> np.ndarray:
        variances = [
            spread.variance(scale * (self.each - self.each[0]))
            for spread, scale in zip(self.spreads, self.scales, strict=True)
        ]
        of_fits = np.array([variance.of_fits for variance in variances])
        freedom = np.array([variance.fit_freedom for variance in variances])
        p = _t_test(self.gaps.sum(axis=0), *_combined(of_fits, freedom))
        # A rival that clearly beats the leader on one of the data sets is not behind.
        for gaps, variance in zip(self.gaps, variances, strict=True):
            p[_t_test(-gaps, *_combined(*variance.parts())) < ALPHA] = 1
        return p

    def in_field(self, rivals: list[int]) -> np.ndarray:
        first, second = np.array(list(combinations([0, *rivals], 2))).T  # the leader's come first
        parts = []
        for spread, scale in zip(self.spreads, self.scales, strict=True):
            variance = spread.variance(scale * (self.each[second] - self.each[first]))
            # A pair's few fits may agree by luck, so none counts as steadier than the usual pair.
            pooled = variance._replace(
                of_fits=np.maximum(variance.of_fits, _usual(variance)),
                fit_freedom=variance.fit_freedom * len(rivals),
            )
            parts.append(pooled.parts())
        shares, freedom = np.concatenate(parts, axis=1)[..., : len(rivals)]
        return _t_test(self.gaps[:, rivals].sum(axis=0), *_combined(shares, freedom))


def _usual(pairs: Variance) -> float:
    """The variance among fits that is typical of the pairs. An erratic booster does not sway it."""
    if len(pairs.of_fits) == 1:
        return 0.0
    freedom = pairs.fit_freedom[0]
    return np.median(pairs.of_fits) * freedom / stats.chi2.median(freedom)  # a median runs low


def _combined(shares: np.ndarray, freedom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sum of independent variances down axis 0, and Satterthwaite's degrees of freedom."""
    shares = shares + TINY
    total = shares.sum(axis=0)
    return total, 1 / ((shares / total) ** 2 / freedom).sum(axis=0)


def _t_test(gaps: np.ndarray, variance: np.ndarray, freedom: np.ndarray | float) -> np.ndarray:
    """A gap in the rival's favour gives 1."""
    t = gaps.round(9) / np.sqrt(variance + TINY)
    return np.minimum(2 * stats.t.sf(t, freedom), 1)


def _signed_rank_test(gaps: np.ndarray) -> float:
    gaps = gaps[np.abs(gaps) > 1e-9]
    if len(gaps) < ENOUGH_DATASETS:
        return 1.0
    return min(2 * stats.wilcoxon(gaps, alternative="greater").pvalue, 1.0)
