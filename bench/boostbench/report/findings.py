"""The report's opening sentences, computed from the results."""

from collections.abc import Iterable

import pandas as pd
from scipy.stats import gmean

from boostbench.report.compare import ALPHA, Ranking

FAR_OFF = 1.25  # our error over the published one


def verdict(condition: str, ranking: Ranking, within: pd.DataFrame | None) -> str:
    """Who has the lowest error under one condition, and whom it beats by more than chance."""
    opening = "With clean labels" if condition == "clean" else f"With {condition}"
    scores, ranks = ranking.scores, ranking.mean_ranks
    if scores.empty:
        return f"{opening}, no data set has a result for every booster."
    best, *others = scores.columns
    if len(scores) == 1:
        error = f"{scores.iloc[0, 0]:.2f}% on {scores.index[0]}"
        if not others:
            return f"{opening}, {best} has a test error of {error}."
        tied = scores.columns[scores.iloc[0] == scores.iloc[0, 0]]
        lead = f"{opening}, {_names(tied)} {_verb(tied)} the lowest test error, {error}."
        if within is None:
            return lead
        pairs = within[(within["condition"] == condition) & (within["dataset"] == scores.index[0])]
        return f"{lead} {_surely(best, others, pairs)}"

    if not others:
        return f"{opening}, {best} has a mean test error of {scores[best].mean():.2f}%."
    tied = ranks.index[ranks == ranks.iloc[0]]
    lead = (
        f"{opening}, {_names(tied)} {_verb(tied)} the best mean rank by error, "
        f"{ranks.iloc[0]:.2f} among {len(ranks)} boosters on {len(scores)} data sets."
    )
    if not ranking.can_tell:
        return f"{lead} That is too few data sets to tell any overall lead from chance."
    return f"{lead} {_surely(best, others, ranking.pairs())}"


def cheapest(condition: str, ranking: Ranking) -> str:
    costs = ranking.scores.mean().sort_values()
    listed = ", ".join(f"{name} {cost:.3f}" for name, cost in costs.items())
    return f"Mean test cost ({condition}), from the lowest: {listed}."


def against_published(summary: pd.DataFrame) -> str | None:
    both = summary[summary["last"]].dropna(subset="published_pct")
    if both.empty:
        return None
    ratios = both["mean"] / both["published_pct"]
    return (
        f"At the last round, our error is {gmean(ratios):.2f} times the published one, by "
        f"geometric mean. Figures over {FAR_OFF} times theirs: {(ratios > FAR_OFF).sum()} of "
        f"{len(ratios)}."
    )


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _surely(best: str, others: list[str], pairs: pd.DataFrame) -> str:
    clear = pairs[(pairs["first"] == best) & (pairs["p"] < ALPHA) & (pairs["difference"] < 0)]
    beaten = [name for name in others if name in set(clear["second"])]
    close = [name for name in others if name not in beaten]
    if not beaten:
        return "The gaps to the others could be chance."
    sure = f"Its lead over {_names(beaten)} is beyond chance (corrected p < {ALPHA})"
    return f"{sure}; that over {_names(close)} is not." if close else f"{sure}."


def _names(names: Iterable[str]) -> str:
    *rest, last = names
    return f"{', '.join(rest)} and {last}" if rest else last


def _verb(names: pd.Index) -> str:
    return "has" if len(names) == 1 else "share"
