"""Rounds of networks that judge each label by held-out scores, and then learn the likely truth."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from boostzoo.base import Problem, Round, parameters
from boostzoo.data.folds import held_out_folds
from boostzoo.nets.held_out import HeldOut
from boostzoo.nets.objective import Objective
from boostzoo.network_booster import NetworkBooster, NetworkTask
from boostzoo.noise.confusions import Confusions, fit_confusions
from boostzoo.noise.judging import JudgesLabels
from boostzoo.noise.labels import Labels, read_labels
from boostzoo.rules import Rule, one_of, positive, whole

_MOST_TARGETS = 200_000_000  # rows times classes: several such tables are in memory at once
_FLOOR = 1e-9  # of a probability
_SHARES = Rule(
    "a dict from each class to a number above 0",
    lambda v: isinstance(v, Mapping) and all(map(positive().allows, v.values())),
)


@dataclass
class State:
    labels: Labels
    shares: np.ndarray | None
    targets: np.ndarray  # (rows, classes): the probability of each true class, given the label
    noise: Confusions | None = None  # as the last round found it


@parameters
class NoiseAwareNetworks(JudgesLabels[Any], NetworkBooster):  # type: ignore[misc]
    """Each round judges the labels by networks that did not see them, and trains on the verdict.

    `history_` has each round's `noise_rate`, its `held_out_loss` and the `epochs` of its network.

    Parameters
    ----------
    n_folds : judges in a round. Each is trained without one fold, and scores that fold.
    class_shares : of the true classes among the training rows, if known: "equal", or a dict from
        each class to its share or count.

    The others are those of `NetworkBooster`, less `validation_fraction`. The attributes are those
    of `JudgesLabels`.
    """

    n_estimators: int = field(default=4, kw_only=False)
    n_folds: int = 3
    class_shares: str | Mapping[Any, float] | None = None
    validation_fraction: float = field(default=0.0, init=False)  # the folds are held out in turn

    rules: ClassVar[dict[str, Rule]] = NetworkBooster.rules | {
        "n_folds": whole(2, 20),
        "class_shares": one_of(None, "equal") | _SHARES,
    }

    @property
    def passes_a_round(self) -> float:
        return self.n_folds

    def decline(self, problem: Problem) -> str | None:
        if problem.rows * problem.classes > _MOST_TARGETS:
            return f"its rows times its classes must be at most {_MOST_TARGETS:,}"
        return super().decline(problem)

    def start(self, task: NetworkTask, true_labels: Any = None, check_chances: Any = None) -> State:
        labels = read_labels(task, self.classes_, true_labels, check_chances)
        targets = np.eye(task.n_classes, dtype=np.float32)[labels.corrected]
        return State(labels, self._read_shares(), targets)

    def boost(self, task: NetworkTask, state: State, seed: int) -> Round:
        scores, epochs = self._score_held_out(task, state.targets, seed)
        noise = state.noise = _review_noise(scores, state)
        state.targets = state.labels.posterior(noise.p, noise.matrix).astype(np.float32)

        self.judge(task, state.labels, noise.p, noise.matrix)

        learner = replace(task.learner, recipe=replace(self.recipe, epochs=epochs))
        network = self.train_with(learner, Objective.weighted(state.targets, task.weights), seed)
        record = {"noise_rate": self.noise_rate_, "held_out_loss": noise.loss, "epochs": epochs}
        return Round(network, vote=len(self.history_) + 1, record=record)

    def weigh_rows(self, task: NetworkTask, state: State) -> np.ndarray:
        """The weight that is left on each row's given label."""
        return task.weights * state.targets[np.arange(len(task.y)), task.y]

    def _score_held_out(
        self, task: NetworkTask, targets: np.ndarray, seed: int
    ) -> tuple[np.ndarray, int]:
        """Each row's log probabilities from its fold's judge, and the epochs that judges kept."""
        p, kept_epochs = targets.copy(), []  # a row that no fold can spare is trusted
        for number, out in enumerate(held_out_folds(task.splitter, self.n_folds, seed), start=1):
            if not out.any():
                continue
            X, stopping_rows = task.X[out], None
            if self.early_stopping:
                stopping_rows = HeldOut.sample(X, targets[out], task.weights[out])
            learner = replace(task.learner, X=task.X[~out], stopping_rows=stopping_rows)
            objective = Objective.weighted(targets[~out], task.weights[~out])
            judge = self.train_with(learner, objective, seed + number)
            p[out] = judge.predict_proba(X)
            kept_epochs.append(judge.kept_epoch)
        return np.log(p + _FLOOR), max(filter(None, kept_epochs), default=self.epochs)

    def _read_shares(self) -> np.ndarray | None:
        classes, given = self.classes_.tolist(), self.class_shares
        if given is None:
            return None
        if isinstance(given, str):
            return np.full(len(classes), 1 / len(classes))
        if strangers := [label for label in given if label not in classes]:
            raise ValueError(f"class_shares names {strangers[0]!r}, which is no class of y.")
        if missing := [label for label in classes if label not in given]:
            raise ValueError(f"class_shares has no share for class {missing[0]!r}.")
        shares = np.array([given[label] for label in classes], float)
        return shares / shares.sum()


def _review_noise(scores: np.ndarray, state: State) -> Confusions:
    """From this round's held-out scores, and what earlier rounds found.

    Weak judges find too little noise. So do later ones, which a row's label has reached through its
    neighbours' targets. The matrix therefore changes only for one that finds more.
    """
    if (earlier := state.noise) is None:
        return fit_confusions(scores, state.labels, state.shares)
    scores = (scores + np.log(earlier.p + _FLOOR)) / 2
    noise = fit_confusions(scores, state.labels, state.shares)
    if noise.rate >= earlier.rate:
        return noise
    return fit_confusions(scores, state.labels, state.shares, earlier.matrix)
