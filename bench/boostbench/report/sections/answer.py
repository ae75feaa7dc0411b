"""The report's opening: which booster to use, which are level with it, and how sure that is."""

import numpy as np
import pandas as pd

from boostbench.errors import some
from boostbench.report import wording
from boostbench.report.blocks import Verdict
from boostbench.report.comparison import COST, Comparison
from boostbench.report.statistics.decision import ENOUGH_DATASETS
from boostbench.report.statistics.standings import CLEAN, Standings
from boostbench.report.wording import listed
from boostbench.results.metrics import Metric
from boostbench.results.predictions import Predictions
from boostbench.results.study import Study

BASELINE = "commonest-class"
_LITTLE_BETTER = 0.85  # the leader's loss over the baseline's, above which both are given
_FAIRLY = "at 5%, and allow for the leader having been picked"
_IF_RARE = "If a class is rare, rank by the metric auc or balanced-error."
_FROM_CHECKED_ROWS = (
    "Scores on true labels are estimated from the checked rows among each fit's test rows, which "
    "that fit never saw. Checking more rows makes them sharper."
)


def verdicts(comparisons: list[Comparison]) -> list[Verdict]:
    """For each condition, and for all together. Only the first metric says what to use."""
    first, *others = comparisons
    said = []
    for ranked in first.each:
        reasons = [_lead(ranked), _sureness(ranked), _baseline(first.study, ranked)]
        reasons.append(_moves(first.conditions.get(CLEAN), ranked))
        for other in others:
            if also := {each.condition: each for each in other.each}.get(ranked.condition):
                reasons.append(_by_another_metric(also, first.metric))
        headline = f"{wording.capital(wording.labels(ranked.condition))}: {_advice(ranked)}."
        said.append(Verdict(headline, " ".join(filter(None, reasons))))
    return said


def caveats(comparison: Comparison) -> list[str]:
    """What the verdicts rest on, and what they leave out."""
    study, every = comparison.study, comparison.each
    said = list(dict.fromkeys(_scope(ranked) for ranked in every if len(ranked.table) > 1))
    if any(ranked.decided and ranked.level for ranked in every):
        said.append("“Level” means that a gap could be chance, not that there is none.")
    said = [" ".join(said)] if said else []
    if recorded := _with_recorded_labels(study):
        said.append(
            f"On {some(recorded)}, people's labels are the recorded noise. The other conditions "
            "start from the true labels."
        )
    if comparison.metric.estimates:
        said.append(_FROM_CHECKED_ROWS)
    if unranked := list(dict.fromkeys(name for ranked in every for name in ranked.unranked)):
        said.append(
            f"Left out of a ranking where they have few results, or no "
            f"{wording.measure(comparison.metric)}: {listed(unranked)}."
        )
    if warned := [name for name in study.datasets if study.facts[name].warnings]:
        said.append(f"The report's section on the data has warnings about {some(warned)}.")
    if missing := len(study.missing):
        said.append(
            f"{missing:,} of {missing + len(study.done):,} cells have no result. Rankings use "
            "only the cells that every ranked booster has."
        )
    return said


def _with_recorded_labels(study: Study) -> list[str]:
    """The data sets that have another condition too, where "as given" would mislead."""
    recorded = {cell.dataset for cell, _ in study.done if cell.noise.kind == "recorded"}
    return sorted(recorded & {cell.dataset for cell, _ in study.done if cell.noise.clean})


def _advice(ranked: Standings) -> str:
    if len(ranked.table) == 1:
        return f"{ranked.leader} is the only booster ranked"
    if ranked.leader == BASELINE:
        return "no booster beats always predicting the commonest class"
    if not ranked.decided:
        return f"{ranked.leader} leads, but one seed cannot decide"
    if not ranked.behind:
        return f"{ranked.leader} leads, but there is no clear winner"
    if not ranked.level:
        return f"use {ranked.leader}"
    first, *more = ranked.level
    others = f"{len(ranked.level)} others are" if more else f"{first} is"
    return f"use {ranked.leader}, though {others} level with it"


def _lead(ranked: Standings) -> str:
    metric, measure = ranked.metric, wording.measure(ranked.metric)
    top, blocks = ranked.table.head(2), len(ranked.scores)
    if blocks == 1:
        own, *next_best = (wording.score(metric, value) for value in top["mean"])
        said = f"Its {measure} on {ranked.datasets[0]} is {own}"
    elif len(top) == 1:
        return f"Its mean {measure} is {wording.score(metric, top['mean'].iloc[0])}."
    else:
        own, *next_best = (f"{rank:.2f}" for rank in top["mean_rank"])
        if ranked.condition is not None:
            where = f"on {top['wins'].iloc[0]} of {blocks} data sets"
        elif len(ranked.datasets) == 1:
            where = f"in {top['wins'].iloc[0]} of {blocks} conditions"
        else:
            where = f"in {top['wins'].iloc[0]} of {blocks} pairs of data set and condition"
        said = f"By {measure} it is best {where}, and its mean rank is {own}"
    if not next_best:
        return f"{said}."
    same = "the same as" if next_best == [own] else f"against {next_best[0]} for"
    return f"{said}, {same} {top.index[1]}."


def _sureness(ranked: Standings) -> str:
    if not ranked.decided or len(ranked.table) == 1:
        return ""
    if not ranked.behind:
        whom = f"{ranked.level[0]} is" if len(ranked.level) == 1 else "All the others are"
        return f"{whom} level with it."
    p = wording.p_value(ranked.table.loc[ranked.behind, "p"].max())
    whom = ranked.behind[0] if len(ranked.behind) == 1 else f"the other {len(ranked.behind)}"
    ahead = f"It is ahead of {whom} by more than chance (p {p if '<' in p else f'≤ {p}'})."
    return f"Level with it: {listed(ranked.level)}. {ahead}" if len(ranked.level) > 1 else ahead


def _moves(as_given: Standings | None, ranked: Standings) -> str:
    """How the order changes as noise is added."""
    if as_given is None or ranked.condition in (None, CLEAN) or len(ranked.table) == 1:
        return ""
    if (set(as_given.table.index), as_given.datasets) != (set(ranked.table.index), ranked.datasets):
        return ""
    before, after = (
        {name: place for place, name in enumerate(each.table.index, start=1)}
        for each in (as_given, ranked)
    )
    if before == after:
        return "The added noise leaves the order as it was."
    by_rise = sorted(after, key=lambda name: after[name] - before[name])
    moves = [
        f"{name} {'rises' if after[name] < before[name] else 'falls'} from place {before[name]} "
        f"to {after[name]}"
        for name in dict.fromkeys([as_given.leader, by_rise[0], by_rise[-1]])
        if after[name] != before[name]
    ]
    return f"With the added noise, {listed(moves)}."


def _by_another_metric(ranked: Standings, first: Metric) -> str:
    if first is COST:
        limit = "which ignores costs"
    elif first.estimates:
        limit = "which takes the given labels for true"
    else:
        limit = "on the data that has checked rows"
    said = f"By {wording.measure(ranked.metric)}, {limit}, {ranked.leader} leads"
    return f"{said} by more than chance." if ranked.behind and not ranked.level else f"{said}."


def _scope(ranked: Standings) -> str:
    count = len(ranked.datasets)
    if count >= ENOUGH_DATASETS:
        return f"Tests are over data sets, {_FAIRLY}."
    if not ranked.decided:
        return (
            f"On fewer than {ENOUGH_DATASETS} data sets, one seed cannot tell a booster's merit "
            "from its luck. Run three or more to decide."
        )
    said = [f"Tests are over repeated fits and test rows, {_FAIRLY}."]
    if count > 1:
        said.append(f"They speak for these {count} data sets, too few to speak for others.")
    if ranked.fits == 2:
        return " ".join([*said, "Two seeds can decide little: run three or more."])
    return " ".join([*said, "More seeds make them sharper."])


def _baseline(study: Study, ranked: Standings) -> str:
    """Said where the leader does little better than always predicting the commonest class."""
    metric = ranked.metric
    advice = _IF_RARE if metric.name == "error" else ""
    if ranked.condition is None:
        return ""
    if ranked.leader == BASELINE:
        return advice
    if metric.estimates and BASELINE not in ranked.scores:
        return ""
    scores = ranked.scores.droplevel("condition")
    own = scores[ranked.leader]
    baseline = scores[BASELINE] if BASELINE in scores else _commonest_class(study, ranked)
    near = own.index[metric.loss(own) > _LITTLE_BETTER * metric.loss(baseline)]
    if near.empty:
        return ""
    if len(own) > 1:
        each = [
            f"{name} ({wording.score(metric, own[name])} against "
            f"{wording.score(metric, baseline[name])})"
            for name in near
        ]
        return f"It does little or no better than the commonest class on {some(each)}."
    return (
        f"It does little or no better than always predicting the commonest class, which gives "
        f"{wording.score(metric, baseline.iloc[0])}. {advice}"
    ).strip()


def _commonest_class(study: Study, ranked: Standings) -> pd.Series:
    """By data set, on the leader's test rows. NaN where the store does not have their classes."""
    scores: dict[str, list[float]] = {name: [] for name in ranked.datasets}
    for cell, result in study.done:
        if (cell.name, cell.noise.name) == (ranked.leader, ranked.condition):
            predictions = None if ranked.metric is COST else study.predictions(result)
            score = _constant(ranked.metric, predictions) if predictions else np.nan
            scores.get(cell.dataset, []).append(score)
    return pd.Series({name: np.mean(values) for name, values in scores.items()})


def _constant(metric: Metric, predictions: Predictions) -> float:
    truth = predictions.truth
    shares = np.bincount(truth, minlength=2) / len(truth)
    labels = np.full(len(truth), shares.argmax())
    probabilities = np.broadcast_to(shares, (len(truth), len(shares)))
    return metric.score(Predictions(predictions.rows, truth, labels, probabilities))
