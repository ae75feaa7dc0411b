"""Stratified parts of the rows. Rows of one group, and copies of one row, stay together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from boostzoo.data.copies import find_copies


def group_numbers(names: np.ndarray) -> np.ndarray:
    """Each row's group as a number. A row with no group is in one of its own."""
    numbers = pd.factorize(names)[0]
    return np.where(numbers < 0, len(names) + np.arange(len(names)), numbers)


def join_groups(groupings: list[np.ndarray]) -> np.ndarray:
    """Each row's group, from 0, where rows that share a number in any grouping are in one."""
    from scipy.sparse import coo_array, csgraph

    # The graph has a node for each group of each grouping, and a row links those that it is in.
    n = len(groupings[0])
    nodes = [k * n + np.unique(each, return_inverse=True)[1] for k, each in enumerate(groupings)]
    starts, ends = np.tile(nodes[0], len(nodes)), np.concatenate(nodes)
    links = coo_array((np.ones(len(ends), bool), (starts, ends)), shape=(len(ends), len(ends)))
    joined = csgraph.connected_components(links, directed=False)[1][nodes[0]]
    return np.unique(joined, return_inverse=True)[1]


@dataclass(frozen=True)
class Splitter:
    """Splits the rows `X`, whose classes `y` count from 0, as do the groups that are `given`."""

    X: Any
    y: np.ndarray
    given: np.ndarray | None = None

    @cached_property
    def groups(self) -> np.ndarray:
        """Each row's group, from 0. A copy that is in two given groups makes them one."""
        copies = find_copies(self.X)
        return copies if self.given is None else join_groups([self.given, copies])

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    def folds(self, count: int, seed: int) -> np.ndarray:
        """Each row's fold."""
        order, _ = self._shuffled(seed)
        fold_of = np.empty(len(order), int)
        fold_of[order] = np.arange(len(order)) % count
        return fold_of[self.groups]

    def hold_out(self, share: float, seed: int) -> np.ndarray:
        """A mask of `share` of each class. It never takes a class's only group."""
        order, classes = self._shuffled(seed)
        taken = np.diff(np.floor(share * np.arange(len(order) + 1) + 0.5)) > 0
        for label in np.setdiff1d(classes, classes[~taken]):
            taken[np.searchsorted(classes, label)] = False
        return np.isin(self.groups, order[taken])

    def _shuffled(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The groups by class, then by rough size, then at random; and their classes.

        A group's class is the rarest of its rows', since that is the hardest to spread evenly.
        """
        order = np.random.default_rng([seed, 1]).permutation(self.n_groups)
        rarity, sizes = np.bincount(self.y)[self.y], np.bincount(self.groups)
        rarest = np.full(len(order), np.iinfo(int).max)
        np.minimum.at(rarest, self.groups, rarity * (self.y.max() + 1) + self.y)
        classes = rarest % (self.y.max() + 1)
        keys = 64 * classes - np.log2(sizes).astype(int)
        order = order[np.argsort(keys[order], kind="stable")]
        return order, classes[order]


def held_out_folds(splitter: Splitter, count: int, seed: int) -> list[np.ndarray]:
    """Masks that each leave every class a row to train on. With too few rows, one empty mask."""
    fold_of, y = splitter.folds(count, seed), splitter.y
    for label in np.unique(y):
        if np.ptp(fold_of[y == label]) == 0:
            fold_of[np.isin(splitter.groups, splitter.groups[y == label])] = -1
    return [fold_of == fold for fold in np.unique(fold_of[fold_of >= 0])] or [fold_of >= 0]
