"""Grow one tree on a GPU, a level at a time. The rows stay there; only the splits come back."""

import numpy as np
import torch
from triton import cdiv, next_power_of_2

from boostzoo.runtime.arrays import on_host, to_device_of
from boostzoo.trees.binning import MISSING
from boostzoo.trees.cpu.grower import MAX_HISTOGRAM_BYTES, Growth
from boostzoo.trees.cpu.histogram import Entries
from boostzoo.trees.cuda import kernels
from boostzoo.trees.tree import CUT, FEATURE, LEFT, MISSING_LEFT

_TILE = 1024  # values that one program handles
_MOST_SUMS = 32  # in a tile
_EVERYTHING_LEFT = MISSING << 2  # the split that feeds the root


class CudaGrower:
    """Offers the methods of `Grower`, on codes (rows, features) that are stored row by row."""

    def __init__(self, codes: torch.Tensor, n_sums: int) -> None:
        self.table, self.width = codes, n_sums
        present = codes.masked_fill(codes == MISSING, 0)
        self.bins = max(2, next_power_of_2(int(present.max()) + 1))
        self.has_missing = bool(codes.max() == MISSING)
        self.commonest = present[:: len(codes) // 256 + 1].int().median(dim=0).values
        self.node_size = codes.shape[1] * (self.bins + 1) * n_sums
        if 4 * self.node_size > MAX_HISTOGRAM_BYTES or codes.shape[1] >> kernels.FEATURE_BITS:
            raise ValueError(
                f"{codes.shape[1]:,} features are too many. Lower max_bins or drop some."
            )

    def twin(self) -> "CudaGrower":
        return self

    def grow(self, entries: Entries, paired: bool, max_depth: int, seed: int) -> Growth:
        random, n_features = np.random.default_rng(seed), self.table.shape[1]
        places = torch.zeros(len(entries.rows), dtype=torch.int32, device=self.table.device)
        zero = places.new_zeros(1)
        places, sums = self._route(entries, places, zero, zero.long() + _EVERYTHING_LEFT, zero)
        levels, totals, made = [_leaves(0, 1)], [sums[:1, :-1]], np.array([True, False])
        while len(levels) <= max_depth and (is_open := _mixed(totals[-1], paired)).any():
            # An entry's place is among the last level's possible children; open ones get slots.
            parents, slots = np.flatnonzero(is_open), np.full(len(made), -1)
            slots[np.flatnonzero(made)[parents]] = np.arange(len(parents))
            turns = random.integers(n_features, size=len(parents))
            parts = slots, turns, totals[-1][parents].ravel()
            sent = to_device_of(places, np.concatenate(parts, dtype=np.int32))  # in one transfer
            on_card = sent.split([*map(len, parts)])
            best = self._search(entries, places, on_card, paired, int(random.integers(1 << 31)))
            places, sums = self._route(entries, places, on_card[0], best, on_card[1])

            splits = on_host(best)
            if not (split := splits >= 0).any():
                break
            made, first = split.repeat(2), sum(map(len, levels))
            nodes, parents, splits, sums = levels[-1], parents[split], splits[split], sums[made]
            turned = splits >> 10 & (1 << kernels.FEATURE_BITS) - 1
            nodes[parents, FEATURE] = (turned - turns[split]) % n_features
            nodes[parents, CUT] = splits >> 2 & 255
            nodes[parents, LEFT] = first + 2 * np.arange(len(parents))
            larger_left = sums[::2, -1] > sums[1::2, -1]
            nodes[parents, MISSING_LEFT] = np.where(splits & 2, splits & 1, larger_left)
            levels.append(_leaves(first, len(sums)))
            totals.append(sums[:, :-1])
        depths = np.arange(len(levels)).repeat([*map(len, levels)])
        return Growth(np.concatenate(levels), depths, np.concatenate(totals))

    def _search(
        self,
        entries: Entries,
        places: torch.Tensor,
        nodes: tuple[torch.Tensor, ...],
        paired: bool,
        salt: int,
    ) -> torch.Tensor:
        """Each open node's best split, or -1. Nodes go in batches whose histograms fit."""
        slots, turns, totals = nodes
        n_features, n_amounts = self.table.shape[1], entries.amounts.shape[1]
        best = torch.full_like(turns, -1, dtype=torch.int64)
        wide, sums = _sums_a_tile(n_amounts), max(2, _sums_a_tile(self.width))
        features = min(next_power_of_2(n_features), 32)
        at_once, batch = _TILE // features // wide, MAX_HISTOGRAM_BYTES // 4 // self.node_size
        grid = cdiv(len(places), at_once), cdiv(n_features, features), cdiv(n_amounts, wide)
        for first in range(0, len(best), batch):
            count = min(batch, len(best) - first)
            histograms = places.new_zeros(count * self.node_size)
            given = histograms, self.table, self.commonest, *entries, places, slots
            sizes = len(places), n_features, n_amounts, self.width, first, count
            kernels.add_entries[grid](*given, *sizes, self.bins, at_once, features, wide)
            found = (
                best[first:],
                histograms,
                totals[first * self.width :],
                self.commonest,
                turns[first:],
            )
            shape = paired, int(self.has_missing), self.bins, sums, cdiv(self.width, sums)
            kernels.find_splits[(count * n_features,)](*found, n_features, self.width, salt, *shape)
        return best

    def _route(
        self,
        entries: Entries,
        places: torch.Tensor,
        slots: torch.Tensor,
        best: torch.Tensor,
        turns: torch.Tensor,
    ) -> tuple[torch.Tensor, np.ndarray]:
        """The entries' new places, and the sums and the count of entries at each."""
        wide = _sums_a_tile(n_amounts := entries.amounts.shape[1])
        totals, moved = places.new_zeros(2 * len(best), self.width + 1), torch.empty_like(places)
        given = totals, moved, best, turns, self.table, *entries, places, slots
        sizes = len(places), self.table.shape[1], n_amounts, self.width
        grid = cdiv(max(1, len(places)), _TILE // wide), cdiv(n_amounts, wide)
        kernels.route[grid](*given, *sizes, _TILE // wide, wide)
        return moved, on_host(totals)


def descend(nodes: np.ndarray, depth: int, codes: torch.Tensor) -> torch.Tensor:
    reached = torch.empty(len(codes), dtype=torch.int32, device=codes.device)
    grid = (cdiv(len(codes), _TILE),)
    kernels.descend[grid](reached, to_device_of(codes, nodes), codes, *codes.shape, depth, _TILE)
    return reached


def _sums_a_tile(n_sums: int) -> int:
    return min(next_power_of_2(n_sums), _MOST_SUMS)


def _leaves(first: int, count: int) -> np.ndarray:
    nodes = np.zeros((count, 4), np.uint32)
    nodes[:, CUT], nodes[:, LEFT] = MISSING, first + np.arange(count)
    return nodes


def _mixed(totals: np.ndarray, paired: bool) -> np.ndarray:
    present = totals != 0
    return (present[:, ::2] & present[:, 1::2]).any(axis=1) if paired else present.sum(axis=1) > 1
