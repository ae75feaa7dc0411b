"""Any scikit-learn classifier as a peer."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from boostzoo.base import Rounds, Task, parameters
from boostzoo.data.inputs import read_new_rows
from boostzoo.peers.peer import Fitted, Peer, only, relative_weights
from boostzoo.peers.preprocessing import to_plain_numbers


def rounds_parameter(estimator: Any) -> str | None:
    """The parameter that counts the rounds of a classifier that can predict after each."""
    names = estimator.get_params() if hasattr(estimator, "staged_predict") else ()
    return next((name for name in ("n_estimators", "max_iter") if name in names), None)


def _gives_probabilities(peer: "AnyClassifier") -> bool:
    return hasattr(peer.estimator, "predict_proba")


@parameters
class AnyClassifier(Peer):
    """It has rounds if `estimator` has `staged_predict`, and otherwise one. See `model_`."""

    estimator: Any = None

    def make_preprocessor(self, task: Task[None]) -> Any:
        takes_gaps = get_tags(self.estimator).input_tags.allow_nan
        return to_plain_numbers(task.n_categories, fill_gaps=not takes_gaps)

    def fit_all(self, task: Task[None], seed: int) -> Fitted:
        model, counter = clone(self.estimator), rounds_parameter(self.estimator)
        shared = {"random_state": self.random_state, "n_jobs": self.threads}
        shared |= {counter: self.n_estimators} if counter else {}
        model.set_params(**{name: shared[name] for name in shared.keys() & model.get_params()})
        weights = relative_weights(task)
        model.fit(task.X, task.y, **{} if weights is None else {"sample_weight": weights})
        return Fitted(model, sum(1 for _ in model.staged_predict(task.X[:1])) if counter else 1)

    def stages(self, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        """One for the predicted class, which need not be the likeliest, and zero for the rest."""
        one_hot = np.eye(len(self.classes_))
        return (one_hot[labels.ravel()] for labels in self._staged("predict", X, rounds))

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict_proba(self.encode(read_new_rows(self, X)))

    @available_if(_gives_probabilities)
    def staged_predict_proba(self, X: Any, rounds: Rounds = None) -> Iterator[np.ndarray]:
        check_is_fitted(self)
        X = self.encode(read_new_rows(self, X))
        return self._staged("predict_proba", X, rounds or range(1, len(self.history_) + 1))

    def _staged(self, method: str, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        if not rounds_parameter(self.model_):
            return iter([getattr(self.model_, method)(X)])
        return only(rounds, getattr(self.model_, f"staged_{method}")(X))
