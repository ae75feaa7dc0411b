"""What every noise-aware booster offers: checked rows in, and a verdict on the labels out."""

from collections import deque
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from boostzoo.base import Booster, Learner, Task
from boostzoo.noise.drawing import draw_rows
from boostzoo.noise.labels import Labels
from boostzoo.noise.rate import Rates

# Doubts allow for more noise than is evident, since a row that no model believes is still suspect.
_LEAST_UNSEEN = 0.002
_UNSEEN_SHARE = 0.25  # of the rest of the interval


class JudgesLabels(Booster[Learner]):
    """A subclass's `start` takes `true_labels` and `check_chances`, and its rounds call `judge`.

    Attributes
    ----------
    label_doubt_ : for each training row, the probability that its label is wrong.
    likelier_label_ : for each training row, the likeliest of the other classes.
    noise_rate_ : the estimated share of the labels that are wrong.
    noise_interval_ : from the noise that is evident to about the share of labels that held-out
        models disagree with; or, with checked rows, a 95% interval.
    noise_by_class_ : (classes, 3): the estimate, least and most, among the rows with each label.
    noise_matrix_ : (true, given): the chance that a row of one class has the other's label.
    held_out_proba_ : each training row's probabilities, from models that did not see it.
    """

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        true_labels: dict[int, Any] | None = None,
        check_chances: dict[int, float] | None = None,
    ) -> Self:
        """Fit to `X` and its labels `y`, some of which may be wrong.

        `true_labels` are those that a person has checked, by position in `X`, and `check_chances`
        is what `rows_to_check` gave. Rows of one group stay on one side of every split.
        """
        checks: dict[str, Any] = {"true_labels": true_labels, "check_chances": check_chances}
        deque(self.fit_rounds(X, y, sample_weight, groups=groups, **checks), maxlen=0)
        return self

    def rows_to_check(self, count: int = 200, random_state: int | None = 0) -> dict[int, float]:
        """{position in X: its chance of being drawn}, for `count` rows not yet checked."""
        check_is_fitted(self)
        if not isinstance(count, Integral) or count < 1:
            raise ValueError(f"count must be a whole number from 1, not {count!r}.")
        rows = np.flatnonzero(~np.isnan(self._disagreement))
        drawn = draw_rows(self._disagreement[rows], count, random_state)
        return {int(rows[place]): chance for place, chance in drawn.items()}

    def judge(self, task: Task[Any], labels: Labels, p: np.ndarray, matrix: np.ndarray) -> None:
        """Set the attributes, from probabilities `p` of the true class that saw no row's label."""
        K, own = labels.n_classes, (np.arange(len(p)), labels.given)
        rates = Rates(p, labels, matrix)
        self.noise_matrix_ = matrix
        self.noise_rate_, low, high = rates.among(np.ones(len(p), bool))
        self.noise_interval_ = low, high
        self.noise_by_class_ = np.array([rates.among(labels.given == k) for k in range(K)])

        # Spread evenly over the labels, it would single out the rare class.
        spread = np.sqrt(np.bincount(labels.given))
        unseen = _LEAST_UNSEEN + _UNSEEN_SHARE * (high - self.noise_rate_)
        others = labels.posterior(p, matrix + unseen * spread / spread.sum())
        others[own] = 0
        likelier = np.where(np.arange(K) == labels.given[:, None], -1, others + 1e-12 * p)
        self.label_doubt_ = task.for_all_rows(others.sum(axis=1))
        self.likelier_label_ = self.classes_[task.for_all_rows(likelier.argmax(axis=1))]
        self.held_out_proba_ = task.for_all_rows(p, np.nan)
        disagreement = np.where(labels.checked, np.nan, 1 - (p @ matrix)[own])
        self._disagreement = task.for_all_rows(disagreement, np.nan)
