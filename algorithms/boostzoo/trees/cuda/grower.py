"""Grow one tree on a GPU, a level at a time. Only the finished tree is read back.

The host does not learn which nodes were split, so it gives each level a slot for every node that
could exist. Those of absent nodes cost next to nothing. Only when there would be too many does it
wait to count the real ones.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import pad

from boostzoo.trees.backend import Entries, Growth
from boostzoo.trees.criteria import Criterion, Signs
from boostzoo.trees.cuda.cuts import CutSearch, Workspace
from boostzoo.trees.cuda.level import Amounts, Choice, Level, hits_and_base, round_entries
from boostzoo.trees.cuda.subsets import SubsetSearch, group_by_size
from boostzoo.trees.cuda.transfers import read_back, upload
from boostzoo.trees.nodes import BY_SET, CUT, FEATURE, GAPS_LEFT, KIND, LEAF_CUT, LEFT, Splits

MOST_UNCOUNTED = 1024  # slots
_MOST_UNCOUNTED_BATCHES = 8
_LEAF = 0, LEAF_CUT, GAPS_LEFT  # a rule that sends everything left


class Record(NamedTuple):
    """What became of one level."""

    slots: np.ndarray  # of its places
    rules: np.ndarray  # of its slots; the feature is -1 where there is no split
    sets: np.ndarray
    totals: np.ndarray  # of the next level's places


class CudaGrower:
    def __init__(
        self,
        codes: torch.Tensor,
        n_categories: np.ndarray,
        criterion: Criterion,
        workspace: Workspace,
    ) -> None:
        self.codes, self.n_categories = codes, n_categories
        self.criterion = criterion
        self.width, self.signed = criterion.width, isinstance(criterion, Signs)
        ordered = np.flatnonzero(n_categories == 0)
        self.cuts = [CutSearch(codes, ordered, self.width, workspace)] if len(ordered) else []
        self.subsets = [
            SubsetSearch(group, n_categories, self.width)
            for group in group_by_size(n_categories, self.width)
        ]
        batch = min(search.batch for search in self.cuts + self.subsets)
        self.most_uncounted = min(MOST_UNCOUNTED, _MOST_UNCOUNTED_BATCHES * batch)
        self.root_rule, self.lock = upload(np.array([_LEAF])), workspace.lock

    def grow(self, entries: Entries, max_depth: int, smoothing: float, seed: int) -> Growth:
        amounts, scale = round_entries(entries, self.criterion)
        row = smoothing * _typical_amount(amounts)
        places, totals = self._sum_root(amounts)
        recorded = [scale, totals]
        for salt in np.random.default_rng(seed).integers(1 << 30, size=max_depth).tolist():
            level = self._open_level(amounts, places, totals)
            if not len(level.totals):
                break
            with self.lock:
                rules, sets = self._best_splits(level, row, salt)
            places, totals = level.route(rules, sets)
            recorded += [level.slots, rules, sets, totals]

        host_scale, *integers = read_back(*recorded)
        root, *arrays = (array.astype(np.int64) for array in integers)
        levels = [Record(*arrays[at : at + 4]) for at in range(0, len(arrays), 4)]
        return Growth(*_assemble(root, levels, self.n_categories), float(host_scale))

    def _sum_root(self, amounts: Amounts) -> tuple[torch.Tensor, torch.Tensor]:
        """The root is the left child of a node that sends everything left."""
        places = amounts.integers.any(dim=1).int() - 1  # an entry with nothing in it takes no part
        slots, totals = self.root_rule.new_zeros(1), places.new_zeros(1, self.width)
        above = Level(self.codes, amounts, self.signed, places, slots, totals)
        places, totals = above.route(self.root_rule, sets=slots)
        return places, totals[:1]

    def _open_level(self, amounts: Amounts, places: torch.Tensor, totals: torch.Tensor) -> Level:
        """Give a slot to each place where a leaf would make mistakes."""
        hits, base = hits_and_base(totals, self.signed)
        is_open = ((hits > 0) & (hits < base)).any(dim=1)
        if len(totals) <= self.most_uncounted:
            slots = torch.arange(len(totals), device=totals.device)
        else:
            slots, totals = is_open.cumsum(dim=0) - 1, totals[is_open]
        slots = torch.where(is_open, slots, -1)
        return Level(self.codes, amounts, self.signed, places, slots, totals)

    def _best_splits(
        self, level: Level, row: torch.Tensor, salt: int
    ) -> tuple[torch.Tensor, torch.Tensor]:
        choices = [search.search(level, salt) for search in self.cuts]
        choices += [search.search(level, row) for search in self.subsets]
        gains, rules, sets = reduce(_better, choices)
        rules[:, FEATURE].masked_fill_(gains < 0, -1)
        if self.subsets:
            starts = sets.shape[1] * torch.arange(len(sets), device=sets.device)
            rules[:, CUT] = torch.where(rules[:, KIND] == BY_SET, starts, rules[:, CUT])
        return rules, sets


def _typical_amount(amounts: Amounts) -> torch.Tensor:
    sizes = amounts.integers.double().abs()
    return sizes.square().sum() / sizes.sum().clamp(min=1)


def _better(first: Choice, second: Choice) -> Choice:
    wins, words = (
        (second.gains > first.gains)[:, None],
        max(first.sets.shape[1], second.sets.shape[1]),
    )
    first_sets, second_sets = (
        pad(one.sets, (0, words - one.sets.shape[1])) for one in (first, second)
    )
    return Choice(
        torch.maximum(first.gains, second.gains),
        torch.where(wins, second.rules, first.rules),
        torch.where(wins, second_sets, first_sets),
    )


def _assemble(
    root: np.ndarray, levels: list[Record], n_categories: np.ndarray
) -> tuple[Splits, np.ndarray, np.ndarray]:
    """The nodes that exist, in order of depth, with their depths and totals."""
    nodes, totals, sets = [_leaves(0, 1)], [root], []
    places, n_nodes, n_words = np.zeros(1, int), 1, 0
    for level in levels:
        slots = level.slots[places]
        is_split = (slots >= 0) & (level.rules[slots, FEATURE] >= 0)
        if not is_split.any():
            break
        slots = slots[is_split]
        rules = level.rules[slots]
        for at in np.flatnonzero(rules[:, KIND] == BY_SET):
            sets.append(level.sets[slots[at], : n_categories[rules[at, FEATURE]] // 32 + 1])
            rules[at, CUT], n_words = n_words, n_words + len(sets[-1])
        nodes[-1][is_split] = np.c_[rules, n_nodes + 2 * np.arange(len(slots))]
        places = np.c_[2 * slots, 2 * slots + 1].ravel()
        nodes.append(_leaves(n_nodes, len(places)))
        totals.append(level.totals[places])
        n_nodes += len(places)
    words = np.concatenate([np.zeros(0, int), *sets]).astype(np.uint32)
    depths = np.arange(len(nodes)).repeat([len(level) for level in nodes])
    splits = Splits(np.concatenate(nodes), words, len(nodes) - 1)
    return splits, depths, np.concatenate(totals).astype(np.int32)


def _leaves(first: int, count: int) -> np.ndarray:
    nodes = np.empty((count, 4), np.uint32)
    nodes[:, :LEFT], nodes[:, LEFT] = _LEAF, first + np.arange(count)
    return nodes
