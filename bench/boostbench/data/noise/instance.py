"""Noise that depends on the row: X. Xia and others, Part-dependent label noise, 2020."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from boostbench.data.dataset import Dataset

_DEVIATION = 0.1  # of the rows' rates
_THUMBNAIL = 8  # pixels a side; image files need not fit in memory at their own size


@dataclass(frozen=True)
class Instance:
    """Each row has a rate of its own, and its features decide which class a flip goes to."""

    rate: float

    def labels(self, data: Dataset, rows: np.ndarray, random: Generator) -> np.ndarray:
        from scipy.stats import truncnorm

        y, n_classes = data.y[rows], len(data.classes)
        bounds = (np.array([0, 1]) - self.rate) / _DEVIATION
        rates = truncnorm(*bounds, self.rate, _DEVIATION).rvs(len(y), random)
        features = Features(data, rows)
        if n_classes == 2:
            # A flip has only one place to go, so the features decide how likely it is instead.
            order = features.projected(np.arange(len(y)), 1, random)[:, 0].argsort(kind="stable")
            rates[order] = np.sort(rates)
        flipped, noisy = random.random(len(y)) < rates, y.copy()
        for label in np.unique(y[flipped]):
            own = np.flatnonzero(flipped & (y == label))
            scores = features.projected(own, n_classes, random)
            scores[:, label] = -np.inf
            # The largest score, after Gumbel noise, is a draw from the softmax.
            noisy[own] = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
        return noisy


class Features:
    """Standardised numbers and one-hot categories. A gap is 0."""

    def __init__(self, data: Dataset, rows: np.ndarray) -> None:
        X = replace(data.X[rows], size=_THUMBNAIL) if data.streamed else data.X[rows]
        X = np.asarray(X).reshape(len(rows), -1)
        counts = data.columns.n_categories if data.columns else np.zeros(X.shape[1], int)
        numbers = np.ma.masked_invalid(X[:, counts == 0].astype(np.float32))
        self.numbers = ((numbers - numbers.mean(axis=0)) / numbers.std(axis=0)).filled(0)
        self.codes = np.nan_to_num(X[:, counts > 0], nan=-1).astype(int)
        self.n_categories = counts[counts > 0]

    def projected(self, chosen: np.ndarray, width: int, random: Generator) -> np.ndarray:
        """The `chosen` rows times a random normal matrix with `width` columns."""
        scores = self.numbers[chosen] @ random.standard_normal((self.numbers.shape[1], width))
        for codes, count in zip(self.codes[chosen].T, self.n_categories, strict=True):
            # A one-hot row picks a row of the matrix. A gap, at -1, picks the row of zeros.
            scores += np.vstack([random.standard_normal((count, width)), np.zeros(width)])[codes]
        return scores
