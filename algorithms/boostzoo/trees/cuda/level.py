"""One level of a growing tree, as the card holds it."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from triton import cdiv, next_power_of_2

from boostzoo.trees.backend import Entries
from boostzoo.trees.criteria import SCALE, Criterion, Signs
from boostzoo.trees.cuda import kernels

TILE = 1024  # values that one program of a kernel handles
_FEATURES_A_TILE = 16
_MOST_AMOUNTS_A_TILE = 16


class Amounts(NamedTuple):
    """`Entries`, rounded. An entry's integers belong to its label and those that follow it."""

    rows: torch.Tensor  # (entries,) int32
    labels: torch.Tensor  # (entries,) int32
    integers: torch.Tensor  # (entries, 1 or labels) int32


class Choice(NamedTuple):
    """A split for each slot."""

    gains: torch.Tensor  # (slots,) negative where there is none
    rules: torch.Tensor  # (slots, 3) int64: FEATURE, CUT and KIND, as in `Splits`
    sets: torch.Tensor  # (slots, words) int64: the bits of a split BY_SET


def round_entries(entries: Entries, criterion: Criterion) -> tuple[Amounts, torch.Tensor]:
    """Also gives the scale."""
    if criterion == Signs(1) and entries.labels is not None:
        entries = Entries(entries.rows, None, entries.weights * (2 * entries.labels - 1))
    weights, n = entries.weights.double(), len(entries.weights)
    weights = weights[:, None] if weights.ndim == 1 else weights
    heaviest = weights.abs().sum(dim=0).max()
    scale = torch.where(heaviest > 0, SCALE / heaviest, 1)
    values = (weights * scale).round().int().contiguous()
    rows = torch.arange(n, device=values.device) if entries.rows is None else entries.rows
    labels = values.new_zeros(n) if entries.labels is None else entries.labels
    return Amounts(rows.int().contiguous(), labels.int().contiguous(), values), scale


def hits_and_base(sums: torch.Tensor, signed: bool) -> tuple[torch.Tensor, torch.Tensor]:
    """Each label's, as `criteria` defines them, from sums along the last axis."""
    if signed:
        return sums[..., 1::2], sums[..., 0::2] + sums[..., 1::2]
    return sums, sums.sum(dim=-1, keepdim=True)


@dataclass(frozen=True)
class Level:
    """Each entry is at a place, and each place that is to be searched for a split has a slot."""

    codes: torch.Tensor
    amounts: Amounts
    signed: bool  # the criterion is `Signs`
    places: torch.Tensor  # (entries,) int32; -1 once an entry is in a leaf
    slots: torch.Tensor  # (places,) int64; -1 for a leaf, or for a place with no node
    totals: torch.Tensor  # (slots, width) int32

    def add_entries(
        self,
        histograms: torch.Tensor,
        occupied: torch.Tensor,
        features: torch.Tensor,
        skipped: torch.Tensor,
        first: int,
    ) -> None:
        """Add to `histograms` (slots from the `first`, `features`, codes, width)."""
        count, n_features, n_codes, width = histograms.shape
        n_entries, n_amounts = self.amounts.integers.shape
        entries_a_tile = TILE // _FEATURES_A_TILE // self._amounts_a_tile
        grid = (
            cdiv(n_entries, entries_a_tile),
            cdiv(n_features, _FEATURES_A_TILE),
            cdiv(n_amounts, self._amounts_a_tile),
        )
        kernels.add_entries[grid](
            histograms,
            occupied,
            self.codes,
            features,
            skipped,
            self.amounts,
            self.places,
            self.slots,
            n_entries=n_entries,
            n_amounts=n_amounts,
            n_columns=self.codes.shape[1],
            n_features=n_features,
            n_codes=n_codes,
            width=width,
            first=first,
            count=count,
            SIGNED=self.signed,
            ENTRIES=entries_a_tile,
            FEATURES=_FEATURES_A_TILE,
            AMOUNTS=self._amounts_a_tile,
        )

    def route(self, rules: torch.Tensor, sets: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The entries' places in the next level, and the sums at each. Feature -1 is no split."""
        n_entries, n_amounts = self.amounts.integers.shape
        n_slots, width = self.totals.shape
        moved, totals = torch.empty_like(self.places), self.totals.new_zeros(2 * n_slots, width)
        entries_a_tile = TILE // self._amounts_a_tile
        kernels.route[cdiv(n_entries, entries_a_tile), cdiv(n_amounts, self._amounts_a_tile)](
            totals,
            moved,
            rules,
            sets,
            self.codes,
            self.amounts,
            self.places,
            self.slots,
            n_entries=n_entries,
            n_amounts=n_amounts,
            n_columns=self.codes.shape[1],
            width=width,
            SIGNED=self.signed,
            ENTRIES=entries_a_tile,
            AMOUNTS=self._amounts_a_tile,
        )
        return moved, totals

    @property
    def _amounts_a_tile(self) -> int:
        return min(next_power_of_2(self.amounts.integers.shape[1]), _MOST_AMOUNTS_A_TILE)
