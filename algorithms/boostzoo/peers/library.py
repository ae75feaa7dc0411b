"""A library, as the peers drive it; and the peer that runs one with its plain defaults."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from boostzoo.base import Task
from boostzoo.peers.peer import Fitted, Peer, relative_weights

INSTALL_PEERS = 'pip install ".[peers]", in a clone of boostbench'

Settings = dict[str, Any]  # under the library's own names


class Rows(NamedTuple):
    X: Any
    y: np.ndarray
    weights: np.ndarray | None

    @classmethod
    def of(cls, task: Task[None]) -> "Rows":
        return cls(task.X, task.y, relative_weights(task))

    def take(self, chosen: np.ndarray) -> "Rows":
        weights = None if self.weights is None else self.weights[chosen]
        return Rows(self.X[chosen], self.y[chosen], weights)


class EarlyStopping(NamedTuple):
    rows: Rows
    patience: int


@dataclass(frozen=True)
class Library(ABC):
    n_classes: int
    categorical: np.ndarray  # for each feature, whether its values are the codes of categories
    threads: int

    portfolio: ClassVar[list[Settings]]  # the first is the one to take with no search
    rate_name: ClassVar[str] = "learning_rate"

    @abstractmethod
    def train(
        self, settings: Settings, rounds: int, seed: int, rows: Rows, stop: EarlyStopping | None
    ) -> Fitted:
        """Fit up to `rounds`. With `stop`, give the round that did best on its rows."""

    @abstractmethod
    def margins(self, model: Any, X: Any, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        """After each of `rounds`: a score for each class or, with two, the second's lead."""

    @staticmethod
    def make_preprocessor(n_categories: np.ndarray) -> Any:
        return None

    def losses(self, log_p: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Of held-out rows, for choosing from the portfolio."""
        return -log_p[np.arange(len(y)), y]

    def log_probabilities(
        self, fitted: Fitted, X: Any, rounds: Sequence[int]
    ) -> Iterator[np.ndarray]:
        """After each of `rounds`. Past its own last round, a model stays as it is."""
        own = [min(done, fitted.rounds) for done in rounds]
        stages, last = self.margins(fitted.model, X, sorted(set(own))), 0
        for done in own:
            if done > last:
                margins = np.asarray(next(stages), float).reshape(X.shape[0], -1)
                if margins.shape[1] == 1:
                    margins = np.hstack([np.zeros_like(margins), margins])
                log_p, last = log_softmax(margins, axis=1), done
            yield log_p


class LibraryPeer(Peer):
    """A library with its own defaults. `model_` is a list, whose probabilities are averaged."""

    library: ClassVar[type[Library]]
    slow_stages: ClassVar[bool] = True  # each one is a call to the library for every model

    def make_preprocessor(self, task: Task[None]) -> Any:
        return self.library.make_preprocessor(task.n_categories)

    def prepare(self, task: Task[None], seed: int) -> Task[None]:
        self.categorical_ = task.n_categories > 0
        return super().prepare(task, seed)

    def fit_all(self, task: Task[None], seed: int) -> Fitted:
        fitted = self.driver().train({}, self.n_estimators, seed, Rows.of(task), stop=None)
        return Fitted([fitted], fitted.rounds)

    def driver(self) -> Library:
        return self.library(len(self.classes_), self.categorical_, self.threads)

    def stages(self, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        each = [self.driver().log_probabilities(fitted, X, rounds) for fitted in self.model_]
        return (logsumexp(stage, axis=0) for stage in zip(*each, strict=True))

    def probabilities(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=1)
