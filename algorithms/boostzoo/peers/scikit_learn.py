"""scikit-learn's two boosters as peers, and its extra trees as a control that does not boost."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field
from itertools import accumulate
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import ensemble
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from boostzoo.base import parameters
from boostzoo.peers.peer import BoostingPeer, Fitted, Peer, Rows, per_class


def only(rounds: Sequence[int], stages: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    wanted = set(rounds)
    return (stage for done, stage in enumerate(stages, start=1) if done in wanted)


class HistGradientBoosting(BoostingPeer):
    """scikit-learn's histogram gradient boosting. Parameters are those of `BoostingPeer`."""

    sizes, size_name, share_name = (15, 31, 127), "max_leaf_nodes", "max_features"

    def train(
        self, settings: dict[str, Any], rounds: int, seed: int, rows: Rows, check: Rows | None
    ) -> Fitted:
        model = ensemble.HistGradientBoostingClassifier(
            learning_rate=self.learning_rate or 0.1,
            max_iter=rounds,
            early_stopping=bool(check),
            n_iter_no_change=self.patience,
            random_state=seed,
            **settings,
        )
        held_out = dict(zip(("X_val", "y_val", "sample_weight_val"), check or (), strict=False))
        # Any weights at all, even equal ones, put its binning on a much slower path.
        weights = rows.weights if np.ptp(rows.weights) else None
        with threadpool_limits(self.threads):
            model.fit(rows.X, rows.y, weights, **held_out)
        return Fitted(model, int(model.validation_score_[1:].argmax()) + 1 if check else rounds)

    def stages(self, model: Any, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        return map(per_class, only(rounds, model.staged_decision_function(X)))


class AdaBoost(BoostingPeer):
    """scikit-learn's AdaBoost, stopped on held-out error. See `BoostingPeer`."""

    size_name, share_name = "max_depth", "max_features"

    def takes_missing_values(self) -> bool:
        return False

    def train(
        self, settings: dict[str, Any], rounds: int, seed: int, rows: Rows, check: Rows | None
    ) -> Fitted:
        """It has no early stopping, so it runs in stretches, each from the weights of the last."""
        voters: list[tuple[Any, float]] = []
        weights, errors = rows.weights / rows.weights.sum(), []
        scores = np.zeros((len(check.y) if check else 0, len(self.classes_)))
        while (left := rounds - len(voters)) > 0:
            model = ensemble.AdaBoostClassifier(
                DecisionTreeClassifier(**{"max_depth": 1} | settings),
                n_estimators=min(left, self.patience) if check else left,
                learning_rate=self.learning_rate or 1.0,
                random_state=seed + len(voters),
            ).fit(rows.X, rows.y, weights)
            stretch = list(zip(model.estimators_, model.estimator_weights_, strict=False))
            voters += stretch
            if not check:
                return Fitted(voters, len(voters))
            for tree, vote in stretch:
                missed = tree.predict(rows.X) != rows.y
                weights = softmax(np.log(weights) + vote * missed).clip(np.finfo(float).eps)
                scores[np.arange(len(scores)), tree.predict(check.X)] += vote
                errors.append(check.weights @ (scores.argmax(axis=1) != check.y))
            if len(stretch) < model.n_estimators or len(errors) - np.argmin(errors) > self.patience:
                break
        return Fitted(voters, int(np.argmin(errors)) + 1)

    def stages(self, model: Any, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        one_hot = np.eye(len(self.classes_))
        return only(rounds, accumulate(vote * one_hot[tree.predict(X)] for tree, vote in model))


@parameters
class ExtraTrees(Peer):
    """scikit-learn's extra trees, a control that does not boost. A round is one tree."""

    n_estimators: int = field(default=500, kw_only=False)

    def fit_all(self, rows: Rows, seed: int) -> Fitted:
        model = ensemble.ExtraTreesClassifier(
            self.n_estimators, random_state=seed, n_jobs=self.threads
        )
        return Fitted(model.fit(*rows), self.n_estimators)

    def stages(self, model: Any, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        X = X.astype(np.float32, copy=False)
        return only(rounds, accumulate(tree.predict_proba(X) for tree in model.estimators_))
