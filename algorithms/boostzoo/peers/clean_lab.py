"""A tuned peer with cleanlab: C. Northcutt, L. Jiang and I. Chuang, Confident learning, 2021."""

import warnings
from typing import Any, ClassVar

import numpy as np
from sklearn.dummy import DummyClassifier

from boostzoo.base import Task
from boostzoo.data.folds import Splitter, held_out_folds
from boostzoo.peers.library import Rows
from boostzoo.peers.light_gbm import LightGBM
from boostzoo.peers.peer import Fitted
from boostzoo.peers.tuned import TunedPeer, averaged

_INSTALL = 'pip install ".[cleanlab]", in a clone of boostbench'


class WithCleanlab(TunedPeer):
    """A tuned peer, refitted without the rows whose labels cleanlab finds wrong.

    Attributes
    ----------
    label_doubt_ : one less cleanlab's label quality, for each training row.
    likelier_label_ : the likeliest of the other classes.
    noise_rate_ : the share of the rows that cleanlab drops.
    """

    requires: ClassVar[dict[str, str]] = {"cleanlab": _INSTALL}

    def fit_all(self, task: Task[None], seed: int) -> Fitted:
        rows, y = Rows.of(task), task.y
        p = np.eye(task.n_classes)[y]  # a row that no fold could spare is trusted
        for fit in self.tune(rows, task.splitter, seed):
            p[fit.held_out] = np.exp(fit.log_p)
        issues = _find_issues(y, p)
        trusted = ~issues["is_label_issue"].to_numpy()
        trusted |= ~np.isin(y, y[trusted])  # every class must keep some rows

        self.noise_rate_ = float(np.mean(~trusted))
        self.label_doubt_ = task.for_all_rows(1 - issues["label_quality"].to_numpy(float))
        p[np.arange(len(y)), y] = -1
        self.likelier_label_ = self.classes_[task.for_all_rows(p.argmax(axis=1))]

        made_up = issues["sample_weight"].to_numpy()  # for what each class has lost
        weights = np.where(made_up > 0, made_up, 1) * task.weights * len(y)
        cleaned = rows._replace(weights=weights).take(trusted)
        splitter = Splitter(cleaned.X, cleaned.y, task.splitter.groups[trusted])
        folds = held_out_folds(splitter, self.n_folds, seed)
        return averaged(self.fit_folds(self.chosen_, cleaned, folds, seed))


class CleanlabLightGBM(WithCleanlab, LightGBM):
    """Tuned LightGBM, refitted without the rows whose labels cleanlab finds wrong."""

    requires: ClassVar[dict[str, str]] = {"lightgbm": _INSTALL, "cleanlab": _INSTALL}


def _find_issues(y: np.ndarray, p: np.ndarray) -> Any:
    """What `CleanLearning` decides of each row. Its own refit is of a stand-in, and not used."""
    from cleanlab.classification import CleanLearning

    learning = CleanLearning(DummyClassifier(), find_label_issues_kwargs={"n_jobs": 1})
    with warnings.catch_warnings(action="ignore"):  # of classes with few rows
        learning.fit(np.zeros((len(y), 1)), y, pred_probs=p)
    return learning.get_label_issues()
