"""A library at its best: a portfolio of settings, and folds that stop early and are averaged."""

from dataclasses import field
from typing import ClassVar, NamedTuple

import numpy as np

from boostzoo.base import Task, parameters
from boostzoo.data.folds import Splitter, held_out_folds
from boostzoo.peers.library import EarlyStopping, LibraryPeer, Rows, Settings
from boostzoo.peers.peer import Fitted
from boostzoo.rules import Rule, list_of, one_of, whole

_TRIAL_FOLDS = 2  # on which every setting is tried; the best goes on to the other folds


class FoldFit(NamedTuple):
    fitted: Fitted
    held_out: np.ndarray  # a mask of the rows
    log_p: np.ndarray  # of those rows' classes
    loss: float  # their sum


@parameters
class TunedPeer(LibraryPeer):
    """The mean of a model for each fold, with the settings that did best on held-out rows.

    Parameters
    ----------
    n_estimators : the most rounds of a fit.
    learning_rate : None for each setting's own.
    search : try the whole portfolio. If False, take its first setting.
    patience : rounds without a gain on its held-out fold, after which a fit stops.
    n_folds : models in the mean.
    portfolio : a list of settings, under the library's names, in place of the built-in one.

    Attributes
    ----------
    chosen_ : the settings of the models.
    """

    n_estimators: int = field(default=2000, kw_only=False)
    learning_rate: float | None = None
    search: bool = True
    patience: int = 50
    n_folds: int = 5
    portfolio: list[Settings] | None = None

    rules: ClassVar[dict[str, Rule]] = LibraryPeer.rules | {
        "learning_rate": one_of(None) | LibraryPeer.rules["learning_rate"],
        "search": one_of(False, True),
        "patience": whole(1),
        "n_folds": whole(2, 20),
        "portfolio": one_of(None) | list_of(Rule("a mapping", lambda v: isinstance(v, dict))),
    }

    def fit_all(self, task: Task[None], seed: int) -> Fitted:
        return averaged(self.tune(Rows.of(task), task.splitter, seed))

    def tune(self, rows: Rows, splitter: Splitter, seed: int) -> list[FoldFit]:
        folds = held_out_folds(splitter, self.n_folds, seed)
        candidates = (self.portfolio or self.library.portfolio)[: None if self.search else 1]
        if self.learning_rate:
            candidates = [s | {self.library.rate_name: self.learning_rate} for s in candidates]
        trials = [self.fit_folds(s, rows, folds[:_TRIAL_FOLDS], seed) for s in candidates]
        best = int(np.argmin([sum(fit.loss for fit in trial) for trial in trials]))
        self.chosen_ = dict(candidates[best])
        others = self.fit_folds(self.chosen_, rows, folds[_TRIAL_FOLDS:], seed + _TRIAL_FOLDS)
        return trials[best] + others

    def fit_folds(
        self, settings: Settings, rows: Rows, folds: list[np.ndarray], first_seed: int
    ) -> list[FoldFit]:
        library, fits = self.driver(), []
        for seed, out in enumerate(folds, start=first_seed):
            if not out.any():
                fitted = library.train(settings, self.n_estimators, seed, rows, stop=None)
                fits.append(FoldFit(fitted, out, np.empty((0, library.n_classes)), 0.0))
                continue
            check = rows.take(out)
            stop = EarlyStopping(check, self.patience)
            fitted = library.train(settings, self.n_estimators, seed, rows.take(~out), stop)
            log_p = next(library.log_probabilities(fitted, check.X, [fitted.rounds]))
            mean = np.average(library.losses(log_p, check.y), weights=check.weights)
            fits.append(FoldFit(fitted, out, log_p, float(mean * out.sum())))
        return fits


def averaged(fits: list[FoldFit]) -> Fitted:
    return Fitted([fit.fitted for fit in fits], max(fit.fitted.rounds for fit in fits))
