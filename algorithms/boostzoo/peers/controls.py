"""Two controls: what a linear model achieves, and what no model at all does."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import field
from typing import Any, ClassVar

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from boostzoo.base import Task, parameters
from boostzoo.peers.library import (
    EarlyStopping,
    Library,
    Rows,
    Settings,
)
from boostzoo.peers.peer import Fitted, Peer
from boostzoo.peers.tuned import TunedPeer


class LinearLibrary(Library):
    portfolio: ClassVar[list[Settings]] = [{"C": C} for C in (1, 0.01, 0.1, 10)]

    @staticmethod
    def make_preprocessor(n_categories: np.ndarray) -> Any:
        filled = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        return make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), n_categories > 0),
            remainder=make_pipeline(filled, StandardScaler()),
        )

    def train(
        self, settings: Settings, rounds: int, seed: int, rows: Rows, stop: EarlyStopping | None
    ) -> Fitted:
        quiet = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
        with threadpool_limits(self.threads), quiet:  # the held-out loss judges a slow setting
            return Fitted(LogisticRegression(max_iter=1000, **settings).fit(*rows), rounds=1)

    def margins(self, model: Any, X: Any, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        yield model.decision_function(X)


@parameters
class Linear(TunedPeer):
    """Logistic regression on standardised numbers and one-hot categories, as a control."""

    n_estimators: int = field(default=1, kw_only=False)
    learning_rate: None = field(default=None, init=False)
    patience: int = field(default=1, init=False)

    library = LinearLibrary


@parameters
class CommonestClass(Peer):
    """Always the commonest class, with the classes' shares as probabilities, as a control."""

    n_estimators: int = field(default=1, kw_only=False)

    def fit_all(self, task: Task[None], seed: int) -> Fitted:
        return Fitted(np.bincount(task.y, task.weights), rounds=1)

    def stages(self, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        yield np.tile(self.model_, (len(X), 1))
