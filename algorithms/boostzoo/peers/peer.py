"""What the peers share: a model fitted in one go and, if they boost, a grid and early stopping."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.impute import SimpleImputer

from boostzoo.base import Booster, Round, Task, parameters
from boostzoo.rules import Rule, fraction, one_of, whole

INSTALL_PEERS = 'pip install ".[peers]", in a clone of boostbench'


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray  # with a mean near 1, as regularised learners expect


@dataclass(frozen=True)
class Fitted:
    model: Any
    rounds: int


class Peer(Booster[None]):
    """The library fits all its rounds at the start. The loop then only counts them out."""

    rules: ClassVar[dict[str, Rule]] = Booster.rules | {"device": one_of("auto", "cpu")}

    @abstractmethod
    def fit_all(self, rows: Rows, seed: int) -> Fitted: ...

    @abstractmethod
    def stages(self, model: Any, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        """A score per class, after each of `rounds`."""

    def takes_missing_values(self) -> bool:
        return True

    def prepare(self, task: Task[None], seed: int) -> Task[None]:
        self.imputer_ = None
        if not self.takes_missing_values():
            self.imputer_ = SimpleImputer(keep_empty_features=True).fit(task.X)
        return task.replace(X=self.encode(task.X))

    def encode(self, X: np.ndarray) -> np.ndarray:
        return self.imputer_.transform(X) if self.imputer_ else X

    def start(self, task: Task[None]) -> Fitted:
        fitted = self.fit_all(Rows(task.X, task.y, task.weights * len(task.y)), self._seeds[0])
        self.model_ = fitted.model
        return fitted

    def boost(self, task: Task[None], fitted: Fitted, seed: int) -> Round:
        early = len(self.history_) + 1 == fitted.rounds < self.n_estimators
        return Round(fitted.model, 1.0, last="no further round helped" if early else None)

    def sum_scores(self, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        return self.stages(self.model_, X, rounds)

    def decide(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return scores.copy()

    def probabilities(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return scores / scores.sum(axis=1, keepdims=True)


@parameters
class BoostingPeer(Peer):
    """A library's booster, tuned on held-out rows and then refitted on all. See `chosen_`.

    Parameters
    ----------
    n_estimators : the most rounds.
    learning_rate : None for 0.1, or for AdaBoost 1.
    search : try three tree sizes, each with all features and with 30%. If False, the defaults.
    patience : rounds without a gain on the held-out rows, after which a fit stops.
    validation_fraction : of each class, held out for that.
    """

    n_estimators: int = field(default=2000, kw_only=False)
    learning_rate: float | None = None
    search: bool = True
    patience: int = 50
    validation_fraction: float = 0.2

    sizes: ClassVar[tuple[int, ...]] = (4, 6, 10)
    size_name: ClassVar[str]  # the library's own names for a tree's size,
    share_name: ClassVar[str]  # and for the share of features that it may use
    rules: ClassVar[dict[str, Rule]] = Peer.rules | {
        "learning_rate": one_of(None) | Peer.rules["learning_rate"],
        "search": one_of(False, True),
        "patience": whole(1),
        "validation_fraction": fraction(),
    }

    @abstractmethod
    def train(
        self, settings: dict[str, Any], rounds: int, seed: int, rows: Rows, check: Rows | None
    ) -> Fitted:
        """Fit up to `rounds`. With rows to `check` on, stop early and give the best round."""

    def fit_all(self, rows: Rows, seed: int) -> Fitted:
        out = self._task.splitter.hold_out(self.validation_fraction, seed)
        fit, check = (Rows(*(part[mask] for part in rows)) for mask in (~out, out))
        grid: list[dict[str, Any]] = [
            {self.size_name: size, self.share_name: share}
            for size, share in product(self.sizes, (1.0, 0.3))
        ]
        tried: list[tuple[float, dict[str, Any], int]] = []
        for settings in (grid if self.search else [{}]) if out.any() else []:
            fitted = self.train(settings, self.n_estimators, seed, fit, check)
            predicted = next(self.stages(fitted.model, check.X, [fitted.rounds])).argmax(axis=1)
            tried.append((check.weights @ (predicted != check.y), settings, fitted.rounds))
        _, self.chosen_, rounds = min(tried or [(0, {}, self.n_estimators)], key=lambda t: t[0])
        return self.train(self.chosen_, rounds, seed, rows, None)

    def probabilities(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=1)


def per_class(margins: np.ndarray) -> np.ndarray:
    """Libraries give two classes one margin: the second's lead."""
    margins = margins.reshape(len(margins), -1).astype(float)
    return np.hstack([-margins / 2, margins / 2]) if margins.shape[1] == 1 else margins
