"""What the peers share: another library's model, fitted in one go."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from boostzoo.base import Booster, Round, Task
from boostzoo.rules import Rule, one_of


@dataclass(frozen=True)
class Fitted:
    model: Any
    rounds: int


class Peer(Booster[None]):
    """The library fits all its rounds at the start. The loop then only counts them out."""

    rules: ClassVar[dict[str, Rule]] = Booster.rules | {"device": one_of("auto", "cpu")}

    @abstractmethod
    def fit_all(self, task: Task[None], seed: int) -> Fitted: ...

    @abstractmethod
    def stages(self, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        """From `model_`: a score per class, after each of `rounds`."""

    def make_preprocessor(self, task: Task[None]) -> Any:
        """A transformer, for a library that cannot take categories or gaps as they are."""
        return None

    def prepare(self, task: Task[None], seed: int) -> Task[None]:
        self.preprocessor_ = self.make_preprocessor(task)
        if self.preprocessor_ is not None:
            self.preprocessor_.fit(task.X)
        return task.replace(X=self.encode(task.X))

    def encode(self, X: np.ndarray) -> np.ndarray:
        return X if self.preprocessor_ is None else self.preprocessor_.transform(X)

    def start(self, task: Task[None]) -> Fitted:
        fitted = self.fit_all(task, self._seeds[0])
        self.model_ = fitted.model
        return fitted

    def boost(self, task: Task[None], fitted: Fitted, seed: int) -> Round:
        early = len(self.history_) + 1 == fitted.rounds < self.n_estimators
        return Round(fitted.model, 1.0, last="no further round helped" if early else None)

    def sum_scores(self, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        return self.stages(X, rounds)

    def decide(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return scores.copy()

    def probabilities(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return scores / scores.sum(axis=1, keepdims=True)


def relative_weights(task: Task[None]) -> np.ndarray | None:
    """With a mean of 1, as regularised learners expect. Equal ones would only slow some down."""
    return task.weights * len(task.weights) if np.ptp(task.weights) else None


def only(rounds: Sequence[int], stages: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Of a stage for every round, those of `rounds`."""
    wanted = set(rounds)
    return (stage for done, stage in enumerate(stages, start=1) if done in wanted)
