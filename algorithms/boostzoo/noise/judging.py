"""What every noise-aware booster offers: checked rows in, and a verdict on the labels out."""

from collections import deque
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from boostzoo.base import Booster, Learner, Task
from boostzoo.noise.drawing import draw_rows
from boostzoo.noise.labels import Labels
from boostzoo.noise.rate import estimate_rate


class JudgesLabels(Booster[Learner]):
    """A subclass's `start` takes `true_labels` and `check_chances`, and its rounds call `judge`.

    Attributes
    ----------
    label_doubt_ : for each training row, the probability that its label is wrong.
    likelier_label_ : for each training row, the likeliest of the other classes.
    noise_rate_ : the estimated share of the labels that are wrong.
    noise_interval_ : the least and the most that it could be; with checked rows, a 95% interval.
    noise_by_class_ : (classes, 3): the estimate, least and most, among the rows with each label.
    noise_matrix_ : (true, given): the chance that a row of one class has the other's label.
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
        own = np.arange(len(p)), labels.given
        self.noise_matrix_ = matrix
        rate = estimate_rate(p, labels, matrix, among=np.ones(len(p), bool))
        self.noise_rate_, self.noise_interval_ = rate.estimate, (rate.low, rate.high)
        self.noise_by_class_ = np.array(
            [estimate_rate(p, labels, matrix, labels.given == k) for k in range(labels.n_classes)]
        )

        others = labels.posterior(p, matrix + 1e-4)
        others[own] = 0
        self.label_doubt_ = np.zeros(len(task.kept))
        self.label_doubt_[task.kept] = others.sum(axis=1)
        self.likelier_label_ = np.repeat(self.classes_[:1], len(task.kept))
        self.likelier_label_[task.kept] = self.classes_[(others + 1e-12 * p).argmax(axis=1)]
        self._disagreement = np.full(len(task.kept), np.nan)
        self._disagreement[task.kept] = np.where(labels.checked, np.nan, 1 - (p @ matrix)[own])
