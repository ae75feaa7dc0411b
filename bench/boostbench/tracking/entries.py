"""What goes in each of MLflow's runs: a cell, a booster's mean, or the study's summary."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from boostbench.planning.cells import Cell
from boostbench.report.comparison import comparisons
from boostbench.report.privacy import for_mlflow
from boostbench.report.statistics.standings import (
    CELL,
    Standings,
    by_cell,
    by_condition,
    mean_over_datasets,
    standings,
    without_gaps,
)
from boostbench.results.metrics import METRICS
from boostbench.results.predictions import Predictions
from boostbench.results.store import Result
from boostbench.results.study import Study
from boostbench.results.true_labels import ON_TRUE_LABELS

_CURVES = (
    "test_error_pct",
    "train_error_pct",
    "test_cost",
    "corrupted_weight_pct",
    "top5_error_pct",
    "worst_tenth_error_pct",
)
_OF_DOUBTS = ("doubt_precision", "doubt_auroc")
MOMENT = 0.002  # seconds; MLflow counts milliseconds
_POINTS = 40  # of a curve, evenly spaced on a log scale; the store has the rest
_LONGEST_TAG = 8000

Points = dict[tuple[str, int], float]  # by metric and step
Curves = Mapping[str, Mapping[Any, float]]  # by metric, the value at each step


@dataclass(frozen=True)
class Entry:
    id: str  # a run that has it need not be logged again
    name: str
    started: float
    ended: float
    tags: dict[str, str | None]
    params: dict[str, Any] = field(default_factory=dict)
    points: Points = field(default_factory=dict)
    files: dict[Path, str | None] = field(default_factory=dict)  # each with its folder in the run


def cell_id(cell: Cell, result: Result) -> str:
    return f"{result.id}-{result.finished:.3f}-{cell.name}"


def of_training(cell: Cell, curves: Curves, now: float) -> Entry:
    """A cell that has no result yet."""
    wanted = _thinned(cell.recorded_rounds())
    points = {
        (name, int(step)): value
        for name, curve in curves.items()
        for step, value in curve.items()
        if name == "epoch_loss" or int(step) in wanted
    }
    return Entry("training", cell.title, now, now, {"kind": "cell"}, _about(cell), points)


def of_cell(cell: Cell, result: Result, store: Path) -> Entry:
    where, seconds = result.environment, result.fit_seconds + result.selection_seconds
    rounds = [int(done) for done in result.curve["round"]]
    wanted = _thinned(cell.recorded_rounds()) | {rounds[-1]}
    points = {
        (name, step): value
        for name in _CURVES
        for step, value in zip(rounds, result.curve.get(name, ()), strict=False)
        if step in wanted
    }
    losses = enumerate(result.details.get("epoch_loss", ()), start=1)
    points |= {("epoch_loss", step): loss for step, loss in losses}
    finals = {"fit_seconds": result.fit_seconds, "seconds": seconds}
    finals |= {name: result.details[name] for name in _OF_DOUBTS if name in result.details}
    if result.predictions:
        predictions = Predictions.read(store / result.predictions)
        finals |= {metric.column: metric.score(predictions) for metric in METRICS.values()}
        finals |= {metric.column: metric.score(predictions) for metric in ON_TRUE_LABELS.values()}
    return Entry(
        id=cell_id(cell, result),
        name=cell.title,
        started=result.finished - seconds,
        ended=result.finished,
        tags={
            "kind": "cell",
            "data_hash": result.data_hash,
            "hardware": where.hardware,
            "mlflow.source.git.commit": where.git_commit,
            "stop_reason": result.stop_reason,
            "version.python": where.python,
            **{f"version.{name}": version for name, version in where.libraries.items()},
        },
        params=result.params | _about(cell, result.noise_rate) | {"device": where.device},
        points={(name, rounds[-1]): value for name, value in finals.items()} | points,
    )


def of_means(study: Study, version: str, now: float) -> Iterator[Entry]:
    """Each ranked booster, over all conditions and then under each, in the report's order.

    MLflow lists the newest run first, so each is dated a moment before the last.
    """
    finals, metric = study.finals, comparisons(study)[0].metric
    every: dict[Any, Standings] = by_condition(finals, metric)
    if len(every) > 1:
        every = {None: standings(finals, metric)} | every
    for condition, ranked in every.items():
        rate = study.conditions[condition].nominal_rate if condition else None
        params = {"condition": condition or "all", "noise": _written(rate)}
        params["dataset"] = ranked.datasets[0] if len(ranked.datasets) == 1 else "all"
        means = _means(study, condition, ranked.metric.column)
        for place, (booster, row) in enumerate(ranked.table.iterrows(), start=1):
            now -= MOMENT
            standing = {"place": place, "mean_rank": row["mean_rank"], "wins": row["wins"]}
            yield Entry(
                id=f"{version}-{condition}-{booster}",
                name=f"{booster}, mean, {condition or 'all conditions'}",
                started=now,
                ended=now,
                tags={"kind": "mean"},
                params=params | {"booster": booster},
                points=means[booster] | {(name, 0): value for name, value in standing.items()},
            )


def of_summary(study: Study, version: str, now: float, folder: Path, files: list[Path]) -> Entry:
    folder, files = for_mlflow(study, folder, files)
    # The description shows on the run's page, where the report's figures would be dead links.
    answer = (folder / "report.md").read_text("utf-8").partition("\n## ")[0]
    return Entry(
        id=version,
        name=f"summary of {study.profile}",
        started=now,
        ended=now,
        tags={"kind": "summary", "mlflow.note.content": answer[:_LONGEST_TAG]},
        files={folder / file: file.parent.name or None for file in files},
    )


def _means(study: Study, condition: str | None, ranked_by: str) -> dict[str, Points]:
    """By booster, over the cells that the report ranks, and weighted as it weights them."""
    finals = study.finals
    finals = finals[finals["condition"] == condition] if condition else finals
    ranked = without_gaps(by_cell(finals, ranked_by))
    scores = [metric.column for metric in METRICS.values()] + ["seconds", *_OF_DOUBTS]
    scores += [metric.column for metric in ON_TRUE_LABELS.values() if metric.column in finals]
    means = {}
    for booster in ranked.columns:
        curves = study.curves[study.curves["booster"] == booster]
        names = [name for name in _CURVES if name in curves]
        by_round = curves.pivot(index=CELL, columns="round", values=names).reindex(ranked.index)
        by_round = by_round.dropna(axis="columns", how="all")
        rounds = sorted(by_round["test_error_pct"].columns)
        last = finals[finals["booster"] == booster].set_index(CELL).reindex(ranked.index)
        points = {(name, rounds[-1]): v for name, v in mean_over_datasets(last[scores]).items()}
        for name in by_round.columns.unique(0):
            # A cell with fewer rounds than the rest keeps its last model.
            curve = mean_over_datasets(by_round[name].ffill(axis="columns"))
            points |= {(name, step): curve.get(step, np.nan) for step in _thinned(rounds)}
        means[booster] = points
    return means


def _about(cell: Cell, drawn_rate: float | None = None) -> dict[str, Any]:
    """A parameter cannot change once logged, so a rate that is not known yet is left out."""
    nominal = None if cell.noise.between else cell.noise.nominal_rate
    return {
        "dataset": cell.dataset,
        "booster": cell.name,
        "condition": cell.noise.name,
        "noise": _written(drawn_rate if nominal is None else nominal),
        "noise_kind": cell.noise.kind,
        "seed": cell.seed,
        "fold": cell.fold[0] if cell.fold else None,
    }


def _written(rate: float | None) -> str | None:
    """As people type it, since MLflow matches parameters as text: 0, and not 0.0."""
    return None if rate is None else f"{round(rate, 4):g}"


def _thinned(rounds: list[int]) -> set[int]:
    targets = np.r_[np.geomspace(1, rounds[-1], _POINTS), 10, 100, 1000].round()
    places = np.searchsorted(rounds, targets).clip(max=len(rounds) - 1)
    return {int(rounds[place]) for place in places}
