"""A stored study: what the report and MLflow are made from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boostbench.data.facts import Facts
from boostbench.data.noise import Noise
from boostbench.errors import UserError
from boostbench.files import digest
from boostbench.planning.cells import Cell
from boostbench.results.metrics import METRICS, Metric
from boostbench.results.older import infer_record
from boostbench.results.predictions import Predictions
from boostbench.results.record import RECORD, Record
from boostbench.results.sharing import latest_store
from boostbench.results.store import Result, read
from boostbench.results.true_labels import ON_TRUE_LABELS

GROUP = ["dataset", "condition", "booster"]
_ABOUT_A_CELL = [*GROUP, "noise", "seed", "fold", "round", "rounds_fitted", "device"]
_OF_DOUBTS = ["doubt_precision", "doubt_auroc"]
_OF_WRONG_LABELS = {  # shares of the training labels, by their names in a result's details
    "wrong_share": "changed_share",
    "wrong_estimate": "noise_rate",
    "wrong_low": "noise_low",
    "wrong_high": "noise_high",
    "disagreement": "disagreement",
}
_KEPT_BYTES = 200e6  # of predictions, as compressed on disk
_OURS = {  # names that a booster's own history must not take over
    *_ABOUT_A_CELL,
    *_OF_DOUBTS,
    *_OF_WRONG_LABELS,
    *(metric.column for metric in METRICS.values()),
    *("train_error_pct", "test_cost", "top5_error_pct", "worst_tenth_error_pct"),
    *("corrupted_weight_pct", "fit_seconds", "seconds"),
}


@dataclass(frozen=True)
class Study:
    folder: Path  # of the store
    record: Record
    done: list[tuple[Cell, Result]]
    missing: dict[str, str]  # why, by the cell's title

    @classmethod
    def open(cls, folder: Path, metric: str | None = None) -> "Study":
        """From a study's folder, or its store. It reads JSON and arrays, and runs no booster."""
        cells = store if (store := latest_store(folder)).is_dir() else folder
        record = Record.read(cells / RECORD) if (cells / RECORD).exists() else infer_record(cells)
        record = record.model_copy(update={"metric": metric or record.metric})
        done, missing = [], dict(record.missing)
        for name, file in record.results:
            if (path := cells / Path(file).name).exists() and (result := read(path)):
                done.append((result.planned.model_copy(update={"name": name}), result))
            else:
                missing[f"{name}, in {file}"] = "Its files are absent or damaged."
        if not done:
            raise UserError(f"The results that {cells / RECORD} lists are not there.")
        study = cls(cells, record, done, missing)
        if study.finals[study.metric.column].isna().all():
            raise UserError(
                f"No result has its {study.metric.title}. That takes stored predictions, with "
                "probabilities for AUC and log loss. Choose the metric `error`."
            )
        return study

    @property
    def profile(self) -> str:
        return self.record.profile

    @property
    def about(self) -> str:
        return self.record.about

    @property
    def metric(self) -> Metric:
        return METRICS[self.record.metric]

    @property
    def facts(self) -> dict[str, Facts]:
        return self.record.facts

    @property
    def left_out(self) -> dict[str, str]:
        return self.record.left_out

    @cached_property
    def id(self) -> str:
        """Changes with the results and with what is said of them. Their order is ignored."""
        results = sorted((cell.name, result.id) for cell, result in self.done)
        return digest(
            results, self.missing, self.record.model_dump(mode="json", exclude={"results"})
        )

    @cached_property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(cell.dataset for cell, _ in self.done))

    @cached_property
    def boosters(self) -> dict[str, Cell]:
        """Each booster's name, with one of its cells."""
        return {cell.name: cell for cell, _ in self.done}

    @cached_property
    def conditions(self) -> dict[str, Noise]:
        return {cell.noise.name: cell.noise for cell, _ in self.done}

    def predictions(self, result: Result) -> Predictions | None:
        """None for formats 1 and 2, which kept only the `mistakes`."""
        return self._read_predictions(result.predictions) if result.predictions else None

    @cached_property
    def _read_predictions(self) -> Callable[[str], Predictions]:
        """Scores, tests and intervals all want them, so each file is read once if all will fit."""
        files = (self.folder / result.predictions for _, result in self.done if result.predictions)
        fits = sum(path.stat().st_size for path in files) <= _KEPT_BYTES
        return lru_cache(None if fits else 0)(lambda name: Predictions.read(self.folder / name))

    def mistakes(self, result: Result) -> pd.Series:
        """For each test row, by its position, whether the last round got it wrong."""
        if predictions := self.predictions(result):
            return pd.Series(predictions.labels != predictions.truth, predictions.rows)
        marks = pd.Series(list(result.outcomes or ""))
        return marks[marks != "-"] == "1"

    def doubtful(self, result: Result) -> list[dict[str, Any]]:
        """The training rows that a booster doubts most, each with its `row` in today's file."""
        places, rows = self.record.places.get(result.cell["dataset"], {}), []
        for stored in result.details.get("doubtful", ()):
            row = dict(stored)
            if (position := row.pop("position", None)) is not None:
                row["row"] = places.get(position, position + 1)
            rows.append(row)
        return rows

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row per cell and recorded round. A fit that ended early keeps its last model."""
        rounds = [np.array(cell.recorded_rounds()) for cell, _ in self.done]
        places = [
            np.searchsorted(result.curve["round"][:-1], wanted)
            for (_, result), wanted in zip(self.done, rounds, strict=True)
        ]
        cells = pd.DataFrame(_about(cell, result) for cell, result in self.done)
        curves = cells.loc[cells.index.repeat([len(wanted) for wanted in rounds])]
        curves = curves.assign(round=np.concatenate(rounds)).reset_index(drop=True)
        series = [_series(result) for _, result in self.done]
        for name in dict.fromkeys(name for own in series for name in own):
            curves[name] = np.concatenate(
                [
                    np.array(own[name], float)[at] if name in own else np.full(len(at), np.nan)
                    for own, at in zip(series, places, strict=True)
                ]
            )
        return curves

    @cached_property
    def finals(self) -> pd.DataFrame:
        """A row per cell, in the order of `done`, at its last round and with every metric."""
        finals = self.curves.drop_duplicates([*GROUP, "seed", "fold"], keep="last")
        scores = pd.DataFrame(
            [self._scores(result) for _, result in self.done], finals.index, dtype=float
        )
        return finals.assign(**scores)

    def _scores(self, result: Result) -> dict[str, float | None]:
        predictions = self.predictions(result)
        scores = {m.column: m.score(predictions) if predictions else None for m in METRICS.values()}
        if predictions and predictions.checked is not None:
            scores |= {m.column: m.score(predictions) for m in ON_TRUE_LABELS.values()}
        scores["test_error_pct"] = result.curve["test_error_pct"][-1]
        scores["seconds"] = result.fit_seconds + result.selection_seconds
        details = {"changed_share": result.noise_rate} | result.details  # format 1 had no details
        scores |= {column: details.get(name) for column, name in _OF_WRONG_LABELS.items()}
        return scores | {name: details.get(name) for name in _OF_DOUBTS}


def _about(cell: Cell, result: Result) -> dict[str, Any]:
    return {
        "dataset": cell.dataset,
        "booster": cell.name,
        "noise": result.noise_rate,
        "condition": cell.noise.name,
        "seed": cell.seed,
        "fold": cell.fold[0] if cell.fold else 0,
        "rounds_fitted": int(result.curve["round"][-1]),
        "device": result.environment.device,
    }


def _series(result: Result) -> dict[str, Any]:
    """Our curves, and the booster's own. Formats 1 and 2 hold both in `curve`."""
    ours = {name: values for name, values in result.curve.items() if name not in _ABOUT_A_CELL}
    own = {f"own_{name}" if name in _OURS else name: v for name, v in result.history.items()}
    return ours | own
