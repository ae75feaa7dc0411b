"""Train one cell. The booster sees the training rows only."""

import pickle
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from boostbench.cell.checks import Checks
from boostbench.cell.predicting import probabilities
from boostbench.cell.selection import candidates, validation_splits
from boostbench.data.dataset import Dataset
from boostbench.errors import UserError
from boostbench.files import write_atomically
from boostbench.planning import plugins
from boostbench.planning.cells import Cell
from boostbench.results.metrics import METRICS
from boostbench.results.predictions import Predictions
from boostzoo.base import NoBetterThanChance
from boostzoo.data.costs import cost_matrix
from boostzoo.data.folds import Splitter

CHECKPOINT_SECONDS = 20.0

Curves = dict[str, dict[int, float]]  # by metric, the value at each step


def costs_of(cell: Cell, classes: Any) -> np.ndarray:
    """The cell's cost matrix. Labels are matched as text."""
    costs = cell.costs
    if isinstance(costs, dict):
        costs = {
            str(true): {str(k): v for k, v in row.items()} if isinstance(row, dict) else row
            for true, row in costs.items()
        }
    return cost_matrix(costs, np.asarray(classes))


def epoch_losses(model: Any) -> list[float]:
    return [loss for network in model.estimators_ for loss in getattr(network, "losses", ())]


@dataclass
class Progress:
    """All that a killed cell needs to go on."""

    selection: list[dict[str, Any]] = field(default_factory=list)
    selection_seconds: float = 0.0
    spent: list[Path] = field(default_factory=list)  # the checkpoints of the selection's networks
    model: Any = None
    by_round: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def load(cls, checkpoint: Path) -> "Progress":
        """With no checkpoint, or a damaged one, the cell starts again."""
        try:
            return pickle.loads(checkpoint.read_bytes())
        except Exception:  # damage can make unpickling raise anything
            return cls()


class Fit:
    """`networks` is the folder of the networks' checkpoints, and `show` gets the curves so far."""

    def __init__(
        self,
        cell: Cell,
        data: Dataset,
        device: str,
        threads: int,
        checkpoint: Path,
        networks: Path | None = None,
        show: Callable[[Curves], Any] = lambda _: None,
    ) -> None:
        self.cell, self.data, self.device, self.threads = cell, data, device, threads
        self.rows, self.test = cell.split.rows(data, cell.seed, cell.fold)
        self.checks = Checks.of(data, self.rows)  # so those among the test rows stay unseen
        self.X, self.truth = data.rows(self.rows), self.checks.correct(data.y[self.rows])
        self.given, self.noise_rate = cell.noise.apply(data, self.rows, cell.seed)
        self.groups = np.arange(len(self.rows)) if data.groups is None else data.groups[self.rows]
        if count := cell.noise.checked:
            self.checks = Checks.simulated(self._splitter(self.given), self.truth, count, cell.seed)
        self.y = self.checks.correct(self.given)
        self.costs = costs_of(cell, data.classes)
        self.checkpoint, self.networks, self.show = checkpoint, networks, show
        self._next_save = self._next_show = time.monotonic() + CHECKPOINT_SECONDS
        self._shown: Curves = {}
        # On one thread the processor's time is the fit's own, whatever else the machine is doing.
        alone = device == "cpu" and threads == 1 and not cell.networks
        self._clock = time.process_time if alone else time.perf_counter
        self.progress = Progress.load(checkpoint)

    @property
    def corrupted(self) -> np.ndarray:
        """A mask of the labels that are wrong, as the booster gets them."""
        return self.y != self.truth

    def _splitter(self, y: np.ndarray) -> Splitter:
        return Splitter(self.data.X[self.rows], y, self.groups)

    def make(self, y: np.ndarray, params: dict[str, Any], rounds: int) -> Any:
        model = plugins.build(self.cell.booster, self.cell.params | params, rounds)
        if self.cell.costs is not None and "costs" in model.get_params().keys() - self.cell.params:
            model.set_params(costs=self.costs[np.ix_(np.unique(y), np.unique(y))])
        fold, n_folds = self.cell.fold or (0, 1)  # each fold has luck of its own
        return self._placed(model.set_params(random_state=self.cell.seed * n_folds + fold))

    def select(self) -> dict[str, Any]:
        """The candidate with the least validation loss. Its labels are as noisy as the rest."""
        cell, progress = self.cell, self.progress
        if not cell.selection:
            return {}
        rounds = min(cell.rounds, cell.selection.rounds or cell.rounds)
        splits = list(validation_splits(self._splitter(self.y), cell.selection, cell.seed))
        for params in candidates(cell.grid, cell.selection, cell.seed)[len(progress.selection) :]:
            started = self._clock()
            try:
                loss = self._loss([self._validate(params, rounds, *split) for split in splits])
            except NoBetterThanChance:
                loss = None
            progress.selection.append({"params": params, "loss": loss})
            progress.selection_seconds += self._clock() - started
            self._save_if_due()
        fitted = [tried for tried in progress.selection if tried["loss"] is not None]
        return min(fitted, key=itemgetter("loss"), default=progress.selection[0])["params"]

    def _validate(
        self, params: dict[str, Any], rounds: int, train: np.ndarray, check: np.ndarray
    ) -> Predictions:
        model, X = self.make(self.y[train], params, rounds), self.X[check]
        deque(model.fit_rounds(self.X[train], self.y[train], groups=self.groups[train]), maxlen=0)
        self.progress.spent += getattr(model, "checkpoint_files_", [])
        p = probabilities(model, X, len(self.data.classes)) if self.cell.metric else None
        return Predictions(check, self.y[check], model.predict(X), p)

    def _loss(self, folds: list[Predictions]) -> float:
        """By the profile's metric or, if it names none, by its costs, which may be 0 and 1."""
        pooled = Predictions.joined(folds)
        if not self.cell.metric:
            return float(self.costs[pooled.truth, pooled.labels].mean())
        metric = METRICS[self.cell.metric]
        if np.isnan(value := metric.score(pooled)):
            raise UserError(f"It gives no probabilities, so {metric.title} cannot choose its grid.")
        return metric.loss(value)

    def train(self, params: dict[str, Any]) -> Any:
        cell, progress, keep = self.cell, self.progress, set(self.cell.recorded_rounds())
        resume = progress.model is not None
        model = self._placed(progress.model) if resume else self.make(self.y, params, cell.rounds)
        if extras := self.checks.arguments_for(model, self.given):
            self.y = self.given
        progress.model, noisy = model, self.corrupted.any()
        if cell.networks:
            held_out = np.arange(len(self.y))[::-1] < self.data.n_held_out
            extras |= {
                "held_out": held_out if held_out.any() else None,
                "on_epoch": self._show_epochs,
            }
        seconds, shares = (progress.by_round[n] for n in ("fit_seconds", "corrupted_weight_pct"))

        def clock() -> float:
            """A network that another cell trained counts at what it cost that cell."""
            return self._clock() + getattr(model, "seconds_saved_", 0)

        started = clock()
        for done in model.fit_rounds(self.X, self.y, groups=self.groups, resume=resume, **extras):
            seconds.append(clock() - started + (seconds[-1] if seconds else 0))
            due = noisy and (done in keep or model.stop_reason_)
            if due and (weights := model.row_weights()) is not None:
                shares.append(100 * weights[self.corrupted].sum())
            elif shares:
                shares.append(shares[-1])
            if done < cell.rounds and not model.stop_reason_ and self._save_if_due():
                self._show_rounds(model)
            started = clock()
        return model

    def _placed(self, model: Any) -> Any:
        if self.cell.networks:
            model.set_params(checkpoints=self.networks)
        return model.set_params(n_jobs=self.threads, device=self.device)

    def _show_epochs(self, losses: list[float]) -> None:
        if time.monotonic() >= self._next_show:
            self._next_show = time.monotonic() + CHECKPOINT_SECONDS
            every = epoch_losses(self.progress.model) + losses
            self._shown["epoch_loss"] = dict(enumerate(every, start=1))
            self.show(self._shown)

    def _show_rounds(self, model: Any) -> None:
        """For the eye only: nothing that the booster does depends on it."""
        errors = self._shown.setdefault("test_error_pct", {})
        rounds = [
            n for n in self.cell.recorded_rounds() if n <= len(model.history_) and n not in errors
        ]
        stages = model.staged_predict(self.data.rows(self.test), rounds)
        for done, predicted in zip(rounds, stages, strict=True):
            errors[done] = 100 * float(np.mean(predicted != self.data.y[self.test]))
        self.show(self._shown)

    def _save_if_due(self) -> bool:
        if (started := time.monotonic()) < self._next_save:
            return False
        write_atomically(self.checkpoint, pickle.dumps(self.progress))
        # Large models are saved less often, so that saving stays a small part of the time.
        self._next_save = started + CHECKPOINT_SECONDS * max(1, time.monotonic() - started)
        return True
