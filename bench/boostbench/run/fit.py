"""Train one cell and score it. The booster sees the training rows only."""

import pickle
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from boostbench.data.dataset import Dataset
from boostbench.files import write_atomically
from boostbench.plan import Cell
from boostbench.plugins import booster_class
from boostbench.run.rounds import recorded
from boostbench.run.selection import candidates, validation_splits
from boostzoo.base import NoBetterThanChance
from boostzoo.costs import cost_matrix

CHECKPOINT_SECONDS = 20.0


def costs_of(cell: Cell, classes: Any) -> np.ndarray:
    """The cell's cost matrix. Labels are matched as text."""
    costs = cell.costs
    if isinstance(costs, dict):
        costs = {
            str(true): {str(k): v for k, v in row.items()} if isinstance(row, dict) else row
            for true, row in costs.items()
        }
    return cost_matrix(costs, np.asarray(classes))


@dataclass
class Progress:
    """All that a killed cell needs to go on."""

    selection: list[dict[str, Any]] = field(default_factory=list)
    selection_seconds: float = 0.0
    model: Any = None
    by_round: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))


class Fit:
    def __init__(self, cell: Cell, data: Dataset, device: str, threads: int, checkpoint: Path):
        self.cell, self.data, self.device, self.threads = cell, data, device, threads
        train, self.test = data.split(cell.seed, cell.fold)
        self.X = data.X[train]
        self.y, self.noise_rate = cell.noise.apply(data.y[train], len(data.classes), cell.seed)
        self.corrupted = self.y != data.y[train]
        self.costs = costs_of(cell, data.classes)
        self.checkpoint, self._next_save = checkpoint, time.monotonic() + CHECKPOINT_SECONDS
        self.progress = pickle.loads(checkpoint.read_bytes()) if checkpoint.exists() else Progress()

    def make(self, y: np.ndarray, **params: Any) -> Any:
        model = booster_class(self.cell.booster)(**self.cell.params | params)
        if self.cell.costs is not None and "costs" in model.get_params().keys() - self.cell.params:
            model.set_params(costs=self.costs[np.ix_(np.unique(y), np.unique(y))])
        return model.set_params(
            random_state=self.cell.seed, n_jobs=self.threads, device=self.device
        )

    def select(self) -> dict[str, Any]:
        """The candidate with the least validation cost. Its labels are as noisy as the rest."""
        cell, progress = self.cell, self.progress
        if not cell.selection:
            return {}
        rounds = min(cell.rounds, cell.selection.rounds or cell.rounds)
        for params in candidates(cell.grid, cell.selection, cell.seed)[len(progress.selection) :]:
            started, costs = time.perf_counter(), []
            for fit, score in validation_splits(self.y, cell.selection, cell.seed):
                model = self.make(self.y[fit], **params, n_estimators=rounds)
                try:
                    predicted = model.fit(self.X[fit], self.y[fit]).predict(self.X[score])
                    costs.append(self.costs[self.y[score], predicted])
                except NoBetterThanChance:
                    costs.append(self.costs[self.y[score]].max(axis=1))
            progress.selection.append({"params": params, "loss": np.concatenate(costs).mean()})
            progress.selection_seconds += time.perf_counter() - started
            self._save_if_due()
        return min(progress.selection, key=lambda tried: tried["loss"])["params"]

    def train(self, params: dict[str, Any]) -> Any:
        progress, keep = self.progress, set(recorded(self.cell.rounds))
        resume = progress.model is not None
        model = progress.model = progress.model if resume else self.make(self.y, **params)
        model.set_params(n_jobs=self.threads)
        seconds, shares = (
            progress.by_round["fit_seconds"],
            progress.by_round["corrupted_weight_pct"],
        )
        started = time.perf_counter()
        for done in model.fit_rounds(self.X, self.y, resume=resume):
            seconds.append(time.perf_counter() - started + (seconds[-1] if seconds else 0))
            if self.corrupted.any():
                due = done in keep or model.stop_reason_
                shares.append(
                    100 * model.row_weights()[self.corrupted].sum() if due else shares[-1]
                )
            self._save_if_due()
            started = time.perf_counter()
        return model

    def score(self, model: Any) -> tuple[dict[str, list[float]], str]:
        """The curve, and a character per row that could be tested: 0 right, 1 wrong, - untested."""
        rounds, truth = recorded(len(model.history_)), self.data.y[self.test]
        curve: dict[str, list[float]] = defaultdict(list, round=list(rounds))
        for predicted in _at(rounds, model.staged_predict(self.X)):
            curve["train_error_pct"].append(100 * np.mean(predicted != self.y))
        for predicted in _at(rounds, model.staged_predict(self.data.X[self.test])):
            curve["test_error_pct"].append(100 * np.mean(predicted != truth))
            if self.cell.costs is not None:
                curve["test_cost"].append(self.costs[truth, predicted].mean())
        for name, value in model.history_[0].items():
            if isinstance(value, Real):
                curve[name] = [model.history_[n - 1][name] for n in rounds]
        for name, values in self.progress.by_round.items():
            if values:
                curve[name] = [values[n - 1] for n in rounds]
        outcomes = np.full(len(self.data.y), "-")
        outcomes[self.test] = np.where(predicted == truth, "0", "1")
        return curve, "".join(outcomes[self.data.n_train * self.data.has_test_rows :])

    def _save_if_due(self) -> None:
        if (started := time.monotonic()) >= self._next_save:
            write_atomically(self.checkpoint, pickle.dumps(self.progress))
            # Large models are saved less often, so that saving stays a small part of the time.
            took = time.monotonic() - started
            self._next_save = started + CHECKPOINT_SECONDS * max(1, took)


def _at(rounds: list[int], stages: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    keep = set(rounds)
    return (stage for done, stage in enumerate(stages, start=1) if done in keep)
