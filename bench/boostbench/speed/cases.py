"""The problems that are timed."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boostbench.data import catalogue
from boostbench.data.loading import load
from boostbench.data.splits import Split
from boostbench.errors import UserError

_TEST_ROWS = 2000  # of a generated problem
_USUAL_DEPTH = 6


class Rows(NamedTuple):
    """A table with categories is a data frame, and any other is an array of float32."""

    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray


class Case(NamedTuple):
    """A data set of the catalogue or, given its rows, a generated problem."""

    name: str
    depth: int
    rows: int = 0
    features: int = 0
    classes: int = 0
    zeros: float = 0.0

    def data(self) -> Rows:
        return self._generate() if self.rows else self._load()

    def _load(self) -> Rows:
        data = load(self.name)
        X: Any = np.array(data.X, "f4").reshape(len(data.y), -1)
        if data.columns and data.columns.n_categories.any():
            X = pd.DataFrame(X).add_prefix("x")
            for name, count in zip(X.columns, data.columns.n_categories, strict=True):
                if count:
                    X[name] = pd.Categorical.from_codes(
                        X[name].fillna(-1).astype(int), range(count)
                    )
        train, test = Split().rows(data, 0)
        return Rows(X.take(train, axis=0), data.y[train], X.take(test, axis=0), data.y[test])

    def _generate(self) -> Rows:
        random, n = np.random.default_rng(0), self.rows + _TEST_ROWS
        X = random.standard_normal((n, self.features), "f4")
        if self.zeros:
            X[random.random(X.shape, "f4") < self.zeros] = 0
        telling = X[:, : max(8, self.features // 4)]
        hidden = np.abs(telling @ random.standard_normal((telling.shape[1], 16), "f4"))
        scores = (hidden - hidden.mean(axis=0)) @ random.standard_normal((16, self.classes), "f4")
        y = np.unique(scores.argmax(axis=1), return_inverse=True)[1]
        return Rows(X[: self.rows], y[: self.rows], X[self.rows :], y[self.rows :])


STUDY = [
    Case("dna", 8),
    Case("satimage", 8),
    Case("pendigits", 8),
    Case("letter", 10),
    Case("madelon", 5),
    Case("mnist", 10),
]
MIXED = [Case(name, _USUAL_DEPTH) for name in ("adult", "amazon", "bank-marketing", "electricity")]
GENERATED = [
    Case("200 × 20, 2 classes", 3, 200, 20, 2),
    Case("500 × 3,000, 3 classes", 4, 500, 3000, 3),
    Case("10,000 × 30, 100 classes", 8, 10_000, 30, 100),
    Case("20,000 × 1,000, 98% zeros, 5 classes", 8, 20_000, 1000, 5, zeros=0.98),
    Case("100,000 × 50, 10 classes", 8, 100_000, 50, 10),
    Case("10,000 × 20, 2 classes", 6, 10_000, 20, 2),
    Case("100,000 × 50, 2 classes", 8, 100_000, 50, 2),
    Case("1,000,000 × 10, 2 classes", 6, 1_000_000, 10, 2),
]


def choose(names: list[str], default: list[Case]) -> list[Case]:
    """The named data sets, or else `default`. They are fetched now, before any clock starts."""
    try:
        names = catalogue.expand(names)
    except ValueError as error:
        raise UserError(error) from None
    known = {case.name: case for case in STUDY}
    cases = [known.get(name, Case(name, _USUAL_DEPTH)) for name in names] or default
    for case in cases:
        if not case.rows:
            load(case.name)
    return cases
