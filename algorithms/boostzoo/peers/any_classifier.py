"""Any scikit-learn classifier as a peer."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from boostzoo.base import parameters
from boostzoo.peers.peer import Fitted, Peer, Rows
from boostzoo.peers.scikit_learn import only


def rounds_parameter(estimator: Any) -> str | None:
    """The parameter that counts the rounds of a classifier that can predict after each."""
    names = estimator.get_params() if hasattr(estimator, "staged_predict") else ()
    return next((name for name in ("n_estimators", "max_iter") if name in names), None)


@parameters
class AnyClassifier(Peer):
    """It has rounds if `estimator` has `staged_predict`, and otherwise one. See `model_`."""

    estimator: Any = None

    def takes_missing_values(self) -> bool:
        return get_tags(self.estimator).input_tags.allow_nan

    def fit_all(self, rows: Rows, seed: int) -> Fitted:
        model, counter = clone(self.estimator), rounds_parameter(self.estimator)
        shared = {"random_state": self.random_state, "n_jobs": self.threads}
        shared |= {counter: self.n_estimators} if counter else {}
        model.set_params(**{name: shared[name] for name in shared.keys() & model.get_params()})
        model.fit(rows.X, rows.y, **{"sample_weight": rows.weights} if np.ptp(rows.weights) else {})
        return Fitted(model, sum(1 for _ in model.staged_predict(rows.X[:1])) if counter else 1)

    def stages(self, model: Any, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        stages = model.staged_predict(X) if rounds_parameter(model) else [model.predict(X)]
        classes = np.arange(len(self.classes_))
        return (1.0 * (labels.reshape(-1, 1) == classes) for labels in only(rounds, stages))
