"""A study's standings, with the stored predictions as evidence."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from boostbench.report.statistics import effects
from boostbench.report.statistics.spread import Spread, Tested, interval, side_by_side
from boostbench.report.statistics.standings import CELL, Standings, by_cell, by_condition, standings
from boostbench.report.statistics.true_scores import true_label_interval
from boostbench.results.metrics import Metric
from boostbench.results.study import GROUP, Study
from boostbench.results.true_labels import ON_TRUE_LABELS

# Predictions alone cannot give a cost. It is scored with the profile's costs as a cell runs.
COST = Metric("cost", "test_cost", "test cost", 3, score=lambda _: np.nan)


def headline(study: Study) -> Standings:
    """The report's overall standings. `table` has the boosters in its order, with their `mean`."""
    return comparisons(study)[0].overall


def comparisons(study: Study) -> list["Comparison"]:
    """The first decides: by cost, on true labels, or by the study's metric, as far as there are."""
    metrics = [COST] if COST.column in study.finals else []
    metrics += [metric for metric in estimated(study) if metric.estimates == study.metric.name]
    comparisons = [Comparison(study, metric) for metric in [*metrics, study.metric]]
    # A data set without checked rows must not drop out of the answer.
    return sorted(comparisons, key=lambda each: each.leaves_data_out)


def estimated(study: Study) -> list[Metric]:
    """The metrics on true labels that the study's checked rows give."""
    scored = study.finals.dropna(axis="columns", how="all")
    return [metric for metric in ON_TRUE_LABELS.values() if metric.column in scored]


class Comparison:
    """The boosters of a study, by one metric."""

    def __init__(self, study: Study, metric: Metric) -> None:
        self.study, self.metric = study, metric
        keys = study.finals[[*CELL, "booster"]].itertuples(index=False, name=None)
        self._done = dict(zip(keys, study.done, strict=True))

    @property
    def leaves_data_out(self) -> bool:
        finals = self.study.finals
        counts = finals.groupby("dataset")[self.metric.column].count()
        return bool(self.metric.estimates) and not counts.all()

    @cached_property
    def conditions(self) -> dict[str, Standings]:
        return by_condition(self.study.finals, self.metric, self.spread)

    @cached_property
    def overall(self) -> Standings:
        if len(self.conditions) == 1:
            return next(iter(self.conditions.values()))
        return standings(self.study.finals, self.metric, None, self.spread)

    @property
    def each(self) -> list[Standings]:
        """Those of each condition and, if there are several, of all together."""
        each = list(self.conditions.values())
        return [*each, self.overall] if len(each) > 1 else each

    @property
    def order(self) -> list[str]:
        """Every booster: the ranked ones from the leader on, then the rest."""
        return list(dict.fromkeys([*self.overall.table.index, *self.study.boosters]))

    def on(self, dataset: str) -> dict[str, Standings]:
        """By condition, on one data set."""
        if len(self.study.datasets) == 1:
            return self.conditions
        finals = self.study.finals
        return by_condition(finals[finals["dataset"] == dataset], self.metric, self.spread)

    def intervals(self, ranked: Standings) -> pd.DataFrame:
        """By booster, the `low` and `high` ends of the 95% interval of one data set's mean."""
        ((dataset, condition),) = ranked.scores.index
        finals = self.study.finals
        rows = finals[(finals["dataset"] == dataset) & (finals["condition"] == condition)]
        cells = by_cell(rows, self.metric.column)
        losses = self.metric.loss(cells[ranked.table.index].dropna())
        ends: Any
        if self.metric.estimates:
            ends = np.transpose([self._true_label_interval(losses.index, name) for name in losses])
        else:
            variance = self.spread(losses).variance(np.eye(len(losses.columns)))
            ends = interval(losses.mean().to_numpy(), variance, self.metric.worst_loss)
        scores = np.sort(self.metric.loss(np.array(ends)), axis=0)  # `loss` is its own inverse
        return pd.DataFrame(scores.T, losses.columns, ["low", "high"])

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """A row per data set, condition and booster: its `estimate`, `low` and `high`."""
        parts = {
            (dataset, condition): self.intervals(ranked).assign(estimate=ranked.table["mean"])
            for dataset in self.study.datasets
            for condition, ranked in self.on(dataset).items()
        }
        return pd.concat(parts, names=GROUP)[["estimate", "low", "high"]].reset_index()

    def _true_label_interval(self, cells: pd.Index, booster: str) -> tuple[float, float]:
        fits = [self.study.predictions(self._done[*cell, booster][1]) for cell in cells]
        return true_label_interval(self.metric, list(filter(None, fits)))

    def spread(self, losses: pd.DataFrame) -> Spread:
        """From one data set's losses by cell and booster. A fit's conditions are averaged."""
        fits: dict[tuple[int, int], list[Any]] = defaultdict(list)
        for dataset, condition, seed, fold in losses.index:
            fits[seed, fold].append((dataset, condition, seed, fold))
        most = max(map(len, fits.values()))
        whole = [cells for cells in fits.values() if len(cells) == most]
        return Spread.of(self._together(cells, losses.columns) for cells in whole)

    def _together(self, cells: list[Any], boosters: pd.Index) -> Tested:
        """All boosters and conditions of one seed and fold are tested on the same rows."""
        each = [side_by_side([self.tested((*cell, name)) for name in boosters]) for cell in cells]
        losses, _, by_row, _ = zip(*each, strict=True)
        return each[0]._replace(losses=np.mean(losses, axis=0), effects=np.mean(by_row, axis=0))

    def tested(self, key: tuple[Any, ...]) -> Tested:
        """One cell's test rows, by its data set, condition, seed, fold and booster."""
        cell, result = self._done[key]
        predictions = self.study.predictions(result)
        if predictions is None:  # an older store, which tells only right from wrong
            wrong = self.study.mistakes(result)
            losses = 100.0 * wrong.to_numpy()
            if self.metric is COST:
                losses[:] = result.curve[COST.column][-1]
            return effects.averaged(losses, wrong.index.to_numpy())
        if self.metric is COST:
            from boostbench.cell.fit import costs_of  # slow to import, and seldom needed

            costs = costs_of(cell, self.study.facts[cell.dataset].classes)
            losses = costs[predictions.truth, predictions.labels]
            return effects.averaged(losses, effects.units_of(predictions))
        return effects.tested(self.metric, predictions)
