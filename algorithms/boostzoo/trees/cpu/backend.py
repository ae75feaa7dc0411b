"""The back end for numpy arrays. A seed gives the same results on any number of threads."""

from dataclasses import dataclass

import numpy as np

from boostzoo.runtime.compiled import count_parts
from boostzoo.trees.backend import Draws, Entries, Lookup, Sample
from boostzoo.trees.codes import SparseCodes
from boostzoo.trees.cpu import passes
from boostzoo.trees.cpu.descent import descend
from boostzoo.trees.cpu.grower import CpuGrower
from boostzoo.trees.criteria import Criterion
from boostzoo.trees.nodes import Splits


@dataclass(frozen=True)
class CpuBackend:
    """Offers the methods of `Backend`."""

    threads: int

    def put(self, values: np.ndarray) -> np.ndarray:
        return values

    def grower(
        self, codes: np.ndarray | SparseCodes, n_categories: np.ndarray, criterion: Criterion
    ) -> CpuGrower:
        return CpuGrower(codes, n_categories, criterion, self.threads)

    def descend(
        self, splits: Splits, codes: np.ndarray | SparseCodes, rows: np.ndarray | None = None
    ) -> np.ndarray:
        return descend(splits, codes, rows, self.threads)

    def edge(self, signed: np.ndarray, h: Lookup) -> float:
        signs = np.sign(h.values).astype(np.float32)
        return passes.edge(self.threads, count_parts(signed.size), signed, signs, h.at)

    def reweigh(self, signed: np.ndarray, factors: Lookup, floor: float) -> float:
        by_sign = np.empty((*factors.values.shape, 2), factors.values.dtype)
        by_sign[..., 0], by_sign[..., 1] = 1 / factors.values, factors.values
        n_parts = count_parts(signed.size)
        return passes.reweigh(self.threads, n_parts, signed, by_sign, factors.at, floor)

    def draw(
        self, g: np.ndarray, costs: Lookup, weights: np.ndarray, n_draws: int, seed: int
    ) -> Draws:
        shape, n_parts = (n_draws, len(g)), count_parts(g.size)
        labels, wanted = np.empty(shape, np.int16), np.empty(shape, np.float32)
        sums = passes.draw(self.threads, n_parts, g, *costs, weights, seed, labels, wanted)
        return Draws(labels.ravel(), wanted.ravel(), *sums)

    def slope(self, g: np.ndarray, costs: Lookup, weights: np.ndarray, h: Lookup) -> float:
        return passes.slope(self.threads, count_parts(g.size), g, *costs, weights, *h)

    def sum_pairs(self, pairs: Entries, reached: np.ndarray, n_nodes: int) -> np.ndarray:
        at = reached if pairs.rows is None else reached[pairs.rows]
        n_parts = min(count_parts(len(at)), 1 + len(at) // (8 * n_nodes))
        sums = np.zeros((n_parts, n_nodes, 2))
        passes.sum_pairs(self.threads, n_parts, at, pairs.labels, pairs.weights, sums)
        return sums.sum(axis=0)

    def tilt(self, p: np.ndarray, factors: Lookup, floor: float) -> None:
        passes.tilt(self.threads, count_parts(p.size), p, *factors, p.dtype.type(floor))

    def sample(
        self, p: np.ndarray, y: np.ndarray, weights: np.ndarray, luck: np.ndarray, small: float
    ) -> Sample:
        return Sample(*passes.sample(p, y, weights, luck, small))

    def sum_by_node(
        self, sample: Sample, p: np.ndarray, reached: np.ndarray, n_nodes: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return passes.sum_by_node(sample.rows, sample.weights, sample.gradient, p, reached, n_nodes)
