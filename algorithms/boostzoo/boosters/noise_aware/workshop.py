"""What the tree experts work with. It follows from the data, so a checkpoint need not hold it."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from boostzoo.boosters.noise_aware.folds import Folds
from boostzoo.boosters.noise_aware.subsets import Bins, RandomSubsets
from boostzoo.boosters.noise_aware.trees import Workbench
from boostzoo.boosters.noise_aware.view import MixedView
from boostzoo.boosters.noise_aware.views import Mix, RandomViews
from boostzoo.runtime.arrays import Array
from boostzoo.runtime.blas import one_thread
from boostzoo.trees.backend import Backend
from boostzoo.trees.cpu.backend import CpuBackend

_SHARES = {"deep": 0.5, "shallow": 1.0}  # of the columns, in a view


class Workshop:
    """Each model's views are made from the labels that it trains on, and no others."""

    def __init__(self, X: np.ndarray, n_categories: np.ndarray, mix: Mix, backend: Backend) -> None:
        self.X, self.n_categories, self.mix, self.backend = X, n_categories, mix, backend
        self._benches: dict[str, Workbench] = {}
        self._bins: list[Bins] = []

    def bench(self, expert: str, folds: Folds) -> Workbench:
        if expert not in self._benches:
            with one_thread():
                sources = self._sources(expert, folds)
            self._benches[expert] = Workbench(
                self.backend, sources, self.backend.put(folds.weights)
            )
        return self._benches[expert]

    def _sources(self, expert: str, folds: Folds) -> list[RandomViews] | list[RandomSubsets]:
        table, y = (self.X, self.n_categories), folds.labels.corrected
        seen = folds.seen_by_each()
        if expert == "oblique":
            return [RandomViews(*table, rows, y[rows], self.mix, self._codes_of) for rows in seen]
        self._bins = self._bins or [Bins(*table, rows, y[rows], self.backend) for rows in seen]
        return [RandomSubsets(bins, _SHARES[expert]) for bins in self._bins]

    @cached_property
    def _codes_of(self) -> Callable[[MixedView], Array]:
        if isinstance(self.backend, CpuBackend):
            return partial(MixedView.codes, X=self.X)
        from boostzoo.boosters.noise_aware import cuda

        return partial(cuda.view_codes, X=self.backend.put(self.X))
