"""scikit-learn's two boosters as peers, and its extra trees, which do not boost."""

from collections.abc import Iterator, Sequence
from dataclasses import field
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from boostzoo.base import Task, parameters
from boostzoo.peers.library import (
    EarlyStopping,
    Library,
    LibraryPeer,
    Rows,
    Settings,
)
from boostzoo.peers.peer import Fitted, Peer, only, relative_weights
from boostzoo.peers.preprocessing import to_plain_numbers
from boostzoo.peers.tuned import TunedPeer

_MOST_CATEGORIES = 255  # that histogram boosting takes in a column
_SAMPLED = {"learning_rate": 0.05, "max_features": 0.5}
_SMALL_LEAVES = {"min_samples_leaf": 5, "l2_regularization": 1}


class HistogramLibrary(Library):
    portfolio: ClassVar[list[Settings]] = [
        _SAMPLED | {"max_leaf_nodes": 24},
        _SAMPLED | _SMALL_LEAVES | {"max_leaf_nodes": 4, "learning_rate": 0.1},
        _SAMPLED | {"max_leaf_nodes": 10, "max_features": 0.2, "l2_regularization": 5},
        _SAMPLED | _SMALL_LEAVES | {"max_leaf_nodes": 63, "max_features": 0.3},
    ]

    @staticmethod
    def make_preprocessor(n_categories: np.ndarray) -> Any:
        """It merges the rarest categories of a column, and puts categories before numbers."""
        if not n_categories.any():
            return None
        codes = OrdinalEncoder(
            handle_unknown="use_encoded_value",
            unknown_value=np.nan,
            max_categories=_MOST_CATEGORIES,
        )
        return make_column_transformer((codes, n_categories > 0), remainder="passthrough")

    def train(
        self, settings: Settings, rounds: int, seed: int, rows: Rows, stop: EarlyStopping | None
    ) -> Fitted:
        model = ensemble.HistGradientBoostingClassifier(
            max_iter=rounds,
            categorical_features=np.sort(self.categorical)[::-1],
            random_state=seed,
            **settings,
        )
        held_out = {}
        if stop:
            model.set_params(early_stopping=True, n_iter_no_change=stop.patience)
            held_out = dict(zip(("X_val", "y_val", "sample_weight_val"), stop.rows, strict=True))
        with threadpool_limits(self.threads):
            model.fit(*rows, **held_out)
        best = int(model.validation_score_[1:].argmax()) + 1 if stop else model.n_iter_
        return Fitted(model, best)

    def margins(self, model: Any, X: Any, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        return only(rounds, model.staged_decision_function(X))


class HistGradientBoosting(TunedPeer):
    """scikit-learn's histogram gradient boosting, tuned. Parameters are those of `TunedPeer`."""

    library = HistogramLibrary


@parameters
class DefaultHistGradientBoosting(LibraryPeer):
    """scikit-learn's histogram gradient boosting with its plain defaults."""

    n_estimators: int = field(default=100, kw_only=False)

    library = HistogramLibrary


class AdaBoostLibrary(Library):
    portfolio: ClassVar[list[Settings]] = [
        {"max_depth": 4},
        {"max_depth": 1, "learning_rate": 0.5},
        {"max_depth": 6, "max_features": 0.3, "min_samples_leaf": 5, "learning_rate": 0.3},
        {"max_depth": 10, "max_features": 0.3},
    ]

    @staticmethod
    def make_preprocessor(n_categories: np.ndarray) -> Any:
        return to_plain_numbers(n_categories, fill_gaps=True)

    def train(
        self, settings: Settings, rounds: int, seed: int, rows: Rows, stop: EarlyStopping | None
    ) -> Fitted:
        """It has no early stopping, so it runs in stretches, each from the weights of the last."""
        tree = {"max_depth": 1} | settings
        rate, weights = tree.pop("learning_rate", 1.0), rows.weights
        voters: list[tuple[Any, float]] = []
        errors: list[float] = []
        scores = np.zeros((len(stop.rows.y) if stop else 0, self.n_classes))
        while (left := rounds - len(voters)) > 0:
            model = ensemble.AdaBoostClassifier(
                DecisionTreeClassifier(**tree),
                n_estimators=min(left, stop.patience) if stop else left,
                learning_rate=rate,
                random_state=seed + len(voters),
            ).fit(rows.X, rows.y, weights)
            stretch = list(zip(model.estimators_, model.estimator_weights_, strict=False))
            voters += stretch
            if not stop:
                return Fitted(voters, len(voters))
            for voter, vote in stretch:
                growth = np.exp(vote * (voter.predict(rows.X) != rows.y))
                weights = growth if weights is None else weights * growth / (weights @ growth)
                scores[np.arange(len(scores)), voter.predict(stop.rows.X)] += vote
                wrong = self.losses(scores, stop.rows.y)
                errors.append(float(np.average(wrong, weights=stop.rows.weights)))
            if len(stretch) < model.n_estimators or len(errors) - np.argmin(errors) > stop.patience:
                break
        return Fitted(voters, int(np.argmin(errors)) + 1)

    def margins(self, model: Any, X: Any, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        one_hot = np.eye(self.n_classes)
        return only(rounds, accumulate(vote * one_hot[tree.predict(X)] for tree, vote in model))

    def losses(self, log_p: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Its probabilities are not meant to be calibrated, so its mistakes are counted."""
        return log_p.argmax(axis=1) != y


class AdaBoost(TunedPeer):
    """scikit-learn's AdaBoost, tuned on held-out error. Parameters are those of `TunedPeer`."""

    library = AdaBoostLibrary


@parameters
class ExtraTrees(Peer):
    """scikit-learn's extra trees, which do not boost. A round is one tree."""

    n_estimators: int = field(default=500, kw_only=False)

    def make_preprocessor(self, task: Task[None]) -> Any:
        return to_plain_numbers(task.n_categories, fill_gaps=False)

    def fit_all(self, task: Task[None], seed: int) -> Fitted:
        model = ensemble.ExtraTreesClassifier(
            self.n_estimators, random_state=seed, n_jobs=self.threads
        )
        return Fitted(model.fit(task.X, task.y, relative_weights(task)), self.n_estimators)

    def stages(self, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        X = X.astype(np.float32, copy=False)
        return only(rounds, accumulate(tree.predict_proba(X) for tree in self.model_.estimators_))
