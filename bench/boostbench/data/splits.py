"""Which rows of a data set train, and which test."""

from typing import Annotated

import numpy as np
from pydantic import Field

from boostbench.data.dataset import Dataset
from boostbench.errors import UserError
from boostbench.validation import Model
from boostzoo.data.folds import Splitter

Rows = Annotated[int, Field(strict=True, ge=2)]


class Split(Model):
    """A profile's `split`."""

    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.3  # of data with no fixed test rows
    most_train: Rows | None = None  # more rows than this are sampled
    most_test: Rows | None = None

    def rows(
        self, data: Dataset, seed: int, fold: tuple[int, int] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the training rows and of the test rows."""
        if data.has_test_rows:
            is_test = np.arange(len(data.y)) >= data.n_train
            train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
        elif data.times is not None:
            train, test = self._by_time(data, data.times, fold)
        else:
            is_test = self._at_random(data, seed, fold)
            train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
        if not len(test) or len(np.unique(data.y[train])) < 2:
            raise UserError(
                "A split leaves no test rows, or under two classes to train on. There are too few "
                "rows, groups or distinct times for it."
            )
        return _at_most(self.most_train, train, data, seed), _at_most(
            self.most_test, test, data, seed
        )

    def _at_random(self, data: Dataset, seed: int, fold: tuple[int, int] | None) -> np.ndarray:
        if fold and data.folds is not None:
            return data.folds == fold[0]
        splitter = data.splitter
        if fold:
            return splitter.folds(fold[1], seed) == fold[0]
        return splitter.hold_out(self.test_share, seed)

    def _by_time(
        self, data: Dataset, times: np.ndarray, fold: tuple[int, int] | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Test rows come after all training rows. Each fold tests the next stretch of time."""
        shares = np.array([1 - self.test_share, 1])
        if fold:
            shares = (fold[0] + np.array([1, 2])) / (fold[1] + 1)
        start, stop = np.quantile(times, shares, method="inverted_cdf")
        is_train, groups = times <= start, data.splitter.groups
        # A group that began among the training rows is not tested on later.
        is_test = (times <= stop) & ~np.isin(groups, groups[is_train])
        return np.flatnonzero(is_train), np.flatnonzero(is_test)


def _at_most(most: int | None, rows: np.ndarray, data: Dataset, seed: int) -> np.ndarray:
    """A stratified sample of `rows`."""
    if not most or len(rows) <= most:
        return rows
    return rows[Splitter(rows, data.y[rows]).hold_out(most / len(rows), seed)]
