"""The report's part on networks: what boosting did to the classes, and to the ensemble."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from boostbench.report.blocks import GAP, Block, Picture, Table, Value
from boostbench.report.canvas import GUIDE, Sheet, shades
from boostbench.report.palette import Looks
from boostbench.report.published import with_published
from boostbench.report.sections.curves import BOUND, ERROR, beside_bound
from boostbench.report.sections.rounds import round_tables
from boostbench.report.summary import summarise
from boostbench.report.wording import labels, slug
from boostbench.results.study import Study

_MOST_DATASETS = 2  # that get figures: those with the most classes


class Networks:
    def __init__(self, study: Study, conditions: list[str], looks: Looks) -> None:
        self.study, self.conditions, self.looks = study, conditions, looks
        self.details: dict[tuple[str, str], dict[str, list[dict[str, Any]]]] = defaultdict(dict)
        for cell, result in study.done:
            if "margins" in result.details and cell.noise.name in conditions:
                group = self.details[cell.dataset, cell.noise.name]
                group.setdefault(cell.name, []).append(
                    result.details | {"lam": result.params.get("lam")}
                )

    def blocks(self) -> list[Block]:
        if not self.details:
            return []
        blocks: list[Block] = [
            "The worst tenth is the tenth of the classes on which that ensemble errs most. "
            "Networks disagree on a test row when they predict different classes.",
            *self._tables("top5_error_pct", "Top-5 test error in %"),
            *self._tables("worst_tenth_error_pct", "Test error in % on the worst tenth of classes"),
            self._diversity(),
        ]
        datasets = dict.fromkeys(dataset for dataset, _ in self.details)
        ranked = sorted(datasets, key=lambda name: -self.study.facts[name].shape.classes)
        for dataset, condition in self.details:
            if dataset in ranked[: _MOST_DATASETS if len(ranked) <= _MOST_DATASETS else 1]:
                blocks += self._figures(dataset, condition)
        return blocks

    def _tables(self, metric: str, what: str) -> list[Table]:
        if metric not in self.study.curves:
            return []
        summary = with_published(self.study, summarise(self.study, metric), metric)
        shown = summary[summary["condition"].isin(self.conditions)]
        return round_tables(shown, what, list(self.looks))

    def _diversity(self) -> Table:
        rows = []
        for (dataset, condition), boosters in self.details.items():
            for name, fits in boosters.items():
                pooled = (
                    [v for fit in fits for v in fit[key]]
                    for key in ("network_error_pct", "disagreement_pct")
                )
                means = [f"{np.mean(values):.2f}" if values else GAP for values in pooled]
                where = f"{dataset}, {labels(condition)}"
                rows.append([Value(name, detail=where), *map(Value, means)])
        header = ["booster", "error of one network", "disagreement of two"]
        return Table("The networks on their own: means on the test rows, in %", header, rows)

    def _figures(self, dataset: str, condition: str) -> list[Picture]:
        first = {name: fits[0] for name, fits in self.details[dataset, condition].items()}
        curves = self.study.curves
        curves = curves[(curves["dataset"] == dataset) & (curves["condition"] == condition)]
        where, tag = f"{dataset}, {labels(condition)}", f"{slug(dataset)}-{slug(condition)}"
        pictures = [_precision(first, where, tag), _margins(first, where, tag)]
        if weighted := {name: fit for name, fit in first.items() if "class_weights" in fit}:
            lams = {name: fit["lam"] for name, fit in weighted.items()}
            pictures.append(_class_weights(weighted, lams, where, tag))
            pictures.append(
                _hard_classes(curves[curves["booster"].isin(weighted)], self.looks, where, tag)
            )
            if len(set(lams.values())) > 1:
                pictures.append(_by_lambda(curves, lams, where, tag))
        return pictures


def _by_round(count: int) -> Looks:
    return shades([f"round {done}" for done in range(1, count + 1)])


def _precision(fits: dict[str, Any], where: str, tag: str) -> Picture:
    kinds = {"network_precision": "each network", "ensemble_precision": "the ensemble"}
    pairs = [(name, kind) for kind in kinds for name in fits]
    titles = [f"{name}: {kinds[kind]}" for name, kind in pairs]
    looks = _by_round(max(len(fit["margins"]) for fit in fits.values()))
    sheet = Sheet(titles, "classes, sorted", "average precision", looks)
    for ax, (name, kind) in zip(sheet.axes, pairs, strict=True):
        order = np.argsort(fits[name]["network_precision"][0])
        for values, look in zip(fits[name][kind], looks.values(), strict=False):
            ax.plot(np.take(values, order), linewidth=1, **look)
        ax.sharey(sheet.axes[0])
    sheet.axes[0].autoscale()
    caption = (
        f"Average precision on the test rows of {where}, first seed. Classes are sorted by the "
        "first network's."
    )
    return sheet.picture(f"precision-{tag}", caption)


def _margins(fits: dict[str, Any], where: str, tag: str) -> Picture:
    looks = _by_round(max(len(fit["margins"]) for fit in fits.values()))
    sheet = Sheet(list(fits), "margin", "rows below it (%)", looks)
    for ax, fit in zip(sheet.axes, fits.values(), strict=True):
        for percentiles, look in zip(fit["margins"], looks.values(), strict=False):
            ax.plot(percentiles, range(101), **look)
        ax.axvline(0, **GUIDE)
        ax.set(xlim=(-1.02, 1.02), ylim=(0, 100))
    caption = (
        f"The ensemble's margins on {where}, first seed: the probability of a training row's "
        "label, less the largest other one. Rows left of the dotted line are predicted wrongly."
    )
    return sheet.picture(f"margins-{tag}", caption)


def _class_weights(fits: dict[str, Any], lams: dict[str, float], where: str, tag: str) -> Picture:
    looks = _by_round(max(len(fit["class_weights"]) for fit in fits.values()))
    titles = [f"{name} (λ = {lams[name]})" for name in fits]
    sheet = Sheet(titles, "classes, sorted", "weight", looks)
    for ax, fit in zip(sheet.axes, fits.values(), strict=True):
        order = np.argsort(fit["class_weights"][-1])
        for weights, look in zip(fit["class_weights"], looks.values(), strict=False):
            ax.plot(np.take(weights, order), **look)
        ax.sharey(sheet.axes[0])
    sheet.axes[0].autoscale()
    caption = (
        f"The class weights that each round trained with on {where}, first seed. 1 is an equal "
        "share; classes are sorted by the last round's."
    )
    return sheet.picture(f"class-weights-{tag}", caption)


def _hard_classes(curves: pd.DataFrame, looks: Looks, where: str, tag: str) -> Picture:
    looks = {name: looks[name] for name in curves["booster"].unique()}
    sheet = Sheet(["Hard classes"], "round", "share of the classes", looks | BOUND)
    beside_bound(sheet.axes[0], curves, "hard_share", "hard_bound", looks)
    caption = (
        f"The classes that every network so far has found hard on {where}, beside the paper's "
        "bound. A class is hard when its error is over 1/(2λ), which none can be at λ ≤ 0.5."
    )
    return sheet.picture(f"hard-classes-{tag}", caption)


def _by_lambda(curves: pd.DataFrame, lams: dict[str, float], where: str, tag: str) -> Picture:
    rows = curves.assign(lam=curves["booster"].map(lams)).dropna(subset="lam")
    rows = rows[rows["round"] <= 10]
    looks = _by_round(rows["round"].max())
    sheet = Sheet(["All classes", "The worst tenth"], "λ", ERROR, looks)
    for ax, metric in zip(sheet.axes, ("test_error_pct", "worst_tenth_error_pct"), strict=True):
        means = rows.pivot_table(metric, "lam", "round")
        for done, look in zip(means, looks.values(), strict=True):
            ax.plot(means.index, means[done], marker="o", **look)
    return sheet.picture(f"error-by-lambda-{tag}", f"Test error by λ on {where}.")
