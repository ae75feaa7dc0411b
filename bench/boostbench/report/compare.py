"""Who wins, and whether by more than chance: ranks and paired tests at the last round."""

import gc
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from boostbench.results.study import Study

ALPHA = 0.05
PAIR_COLUMNS = ["first", "second", "difference", "p"]


@dataclass(frozen=True)
class Ranking:
    """One condition, over the data sets on which every booster has a result."""

    scores: pd.DataFrame  # data sets by boosters, the best mean rank first

    @classmethod
    def of(cls, study: Study, condition: str, metric: str) -> "Ranking":
        finals = study.finals[study.finals["condition"] == condition]
        # Rounding lets equal errors tie, whatever order they were summed in.
        scores = finals.pivot_table(metric, "dataset", "booster", sort=False).dropna().round(9)
        order = pd.DataFrame({"rank": scores.rank(axis=1).mean(), "mean": scores.mean()})
        return cls(scores[order.sort_values(["rank", "mean"]).index])

    @property
    def mean_ranks(self) -> pd.Series:
        return self.scores.rank(axis=1).mean()

    @property
    def critical_difference(self) -> float:
        """Nemenyi's: mean ranks further apart than this differ by more than chance."""
        n, k = self.scores.shape
        return stats.studentized_range.ppf(1 - ALPHA, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))

    @property
    def can_tell(self) -> bool:
        """Whether a booster that won on every data set would pass the corrected test."""
        n, k = self.scores.shape
        return 2 / 2**n * k * (k - 1) / 2 < ALPHA

    def pairs(self) -> pd.DataFrame:
        """Wilcoxon's signed-rank test over data sets for each pair, with Holm's correction."""
        rows = []
        for first, second in combinations(self.scores, 2):
            gaps = (self.scores[first] - self.scores[second]).round(9)
            p = stats.wilcoxon(gaps).pvalue if np.count_nonzero(gaps) > 1 else 1.0
            rows.append((first, second, gaps.mean(), p, (gaps < 0).sum(), (gaps > 0).sum()))
        return _corrected(pd.DataFrame(rows, columns=[*PAIR_COLUMNS, "wins", "losses"]))


def pairs_within_datasets(study: Study) -> pd.DataFrame:
    """For each data set and condition, tests of the error of each pair, the better one first.

    A difference has to hold over the test rows and over the seeds, so its p-value is the larger
    of two paired t-tests'. Holm's correction is over the pairs.
    """
    wrong: dict[tuple[str, str], dict[str, dict[int, pd.Series]]] = defaultdict(dict)
    for cell, result in study.done:
        seeds = wrong[cell.dataset, cell.noise.name].setdefault(cell.name, {})
        marks = study.mistakes(result).astype(float)
        seeds[cell.seed] = pd.concat([seeds[cell.seed], marks]) if cell.seed in seeds else marks

    frames = []
    for (dataset, condition), boosters in wrong.items():
        tables = {name: pd.DataFrame(seeds) for name, seeds in boosters.items()}
        rows = []
        for first, second in combinations(sorted(tables, key=lambda b: tables[b].mean().mean()), 2):
            gaps = 100 * (tables[first] - tables[second])
            by_row, by_seed = gaps.mean(axis=1).dropna(), gaps.mean().dropna()
            p = max(_t_test(by_row), _t_test(by_seed) if len(by_seed) > 1 else 0)
            rows.append((first, second, by_seed.mean(), p))
        frame = _corrected(pd.DataFrame(rows, columns=PAIR_COLUMNS))
        frames.append(frame.assign(dataset=dataset, condition=condition))
    return pd.concat(frames, ignore_index=True)


def _t_test(gaps: pd.Series) -> float:
    if len(gaps) < 2:
        return 1.0
    if np.ptp(gaps) < 1e-9:  # no spread, where the test itself would divide by zero
        return float(abs(gaps.iloc[0]) < 1e-9)
    return stats.ttest_1samp(gaps, 0).pvalue


def _corrected(pairs: pd.DataFrame) -> pd.DataFrame:
    if pairs.empty:
        return pairs
    gc.freeze()  # statsmodels collects garbage in every call, which would walk all the results
    try:
        return pairs.assign(p=multipletests(pairs["p"], method="holm")[1])
    finally:
        gc.unfreeze()
