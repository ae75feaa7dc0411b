"""The best subset of a categorical feature, for each node of a level, by the rules in `criteria`.

Tables here are (slots, features, codes, ...). Integers are summed in float64, which is exact.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn.functional import pad

from boostzoo.trees import criteria
from boostzoo.trees.criteria import EVERY_SUBSET, RANKED
from boostzoo.trees.cuda.level import Choice, Level, hits_and_base
from boostzoo.trees.cuda.transfers import upload
from boostzoo.trees.nodes import BY_SET

SUMS_AT_ONCE = 1 << 23  # each takes about 50 bytes on its way to a gain
_TINY = 1e-300

# The ranks that a candidate sends left: the cuts of their order, then each subset of the first few.
_CUTS = np.tri(RANKED - 1, RANKED)
_SUBSETS = np.arange(1, 1 << EVERY_SUBSET - 1)[:, None] >> np.arange(RANKED) & 1


def group_by_size(n_categories: np.ndarray, width: int) -> Iterator[np.ndarray]:
    """The categorical features, in groups that can share one table with little padding."""
    features = np.flatnonzero(n_categories)
    sizes = np.maximum(n_categories[features] + 1, 64)
    magnitudes = np.ceil(np.log2(sizes) / 2)
    for magnitude in np.unique(magnitudes):
        alike = magnitudes == magnitude
        most = max(1, SUMS_AT_ONCE // (sizes[alike].max() * width))
        yield from np.split(features[alike], range(most, alike.sum(), most))


class SubsetSearch:
    def __init__(self, features: np.ndarray, n_categories: np.ndarray, width: int) -> None:
        self.features, self.tries_subsets = upload(features), width > 2
        self.candidates = upload(np.r_[_CUTS, _SUBSETS] if self.tries_subsets else _CUTS)
        n_codes = 32 * (int(n_categories[features].max()) // 32 + 1)  # whole words of a set
        self.shape = len(features), n_codes, width  # of one node's histogram
        self.batch = max(1, SUMS_AT_ONCE // (len(features) * max(n_codes, 64) * width))

    def search(self, level: Level, row: torch.Tensor) -> Choice:
        """`row` is the weight that counts as one row in the smoothing."""
        batches = range(0, len(level.totals), self.batch)
        found = [self._search_batch(level, first, row) for first in batches]
        gains, best, sets = (torch.cat(parts) for parts in zip(*found, strict=True))
        rules = pad(self.features[best, None], (0, 2), value=BY_SET)  # CUT is the grower's to set
        return Choice(gains.float(), rules, sets)

    def _search_batch(
        self, level: Level, first: int, row: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Each slot's best gain, which feature has it, and the set that goes right."""
        count = min(self.batch, len(level.totals) - first)
        histograms = level.totals.new_zeros(count, *self.shape)
        occupied = histograms.new_zeros(histograms.shape[:-1], dtype=torch.int8)
        no_code = torch.full_like(self.features, -1)
        level.add_entries(histograms, occupied, self.features, no_code, first)
        sums, present = histograms.double(), occupied.bool()

        lean, share = _lean_and_share(sums, present, level.signed, row)
        ranks, by_code = _ranks(lean, present), (present.cumsum(dim=2) - 1).clamp(0, RANKED - 1)
        # If all lean alike, no set gains anything, but a split may still pay at the next level.
        ranks = torch.where((ranks * present).any(dim=2, keepdim=True), ranks, by_code)
        few = present.sum(dim=2, keepdim=True) <= EVERY_SUBSET
        if self.tries_subsets:  # any order will do for those, so long as no two share a rank
            ranks = torch.where(few, by_code, ranks)
        by_rank = sums.new_zeros(*sums.shape[:2], RANKED, sums.shape[3])
        by_rank.scatter_add_(2, ranks[..., None].expand_as(sums), sums)
        left, whole = self.candidates @ by_rank, by_rank.sum(dim=2, keepdim=True)
        gains = _gains(left, whole, level.signed) * share
        gains[..., len(_CUTS) :].masked_fill_(~few, -1)

        gains, best = gains.flatten(1).max(dim=1)
        slot = torch.arange(count, device=best.device)
        feature, candidate = best // len(self.candidates), best % len(self.candidates)
        known_right = self.candidates[candidate].gather(1, ranks[slot, feature]) == 0
        right_is_heavier = 2 * left[slot, feature, candidate].sum(dim=1) < whole[:, 0, 0].sum(dim=1)
        goes_right = torch.where(present[slot, feature], known_right, right_is_heavier[:, None])
        bits = goes_right.view(count, -1, 32).long() << torch.arange(32, device=best.device)
        return gains, feature, bits.sum(dim=2)


def _lean_and_share(
    sums: torch.Tensor, present: torch.Tensor, signed: bool, row: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """For the label with the most signal: each code's lean, and the share of a gain that counts."""
    hits, base = hits_and_base(sums, signed)
    p = hits.sum(dim=2, keepdim=True) / base.sum(dim=2, keepdim=True).clamp(min=1)
    excess, smoothed = hits - p * base, (base + criteria.PRIOR_ROWS * row).clamp(min=1)
    lean = excess / smoothed
    signal, label = (lean * excess).sum(dim=2).max(dim=2, keepdim=True)
    chance = (p * (1 - p) * base.minimum(row) * base / smoothed).sum(dim=2).gather(2, label)
    charged = (1 - criteria.FREE / present.sum(dim=2, keepdim=True).clamp(min=1)).clamp(min=0)
    share = 1 - criteria.CHANCE * charged * chance / signal.clamp(min=_TINY)
    return lean.take_along_dim(label[..., None], 3)[..., 0], share.clamp(min=0)


def _ranks(lean: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
    """How many codes lean less than each or, among more than RANKED, its step in their range."""
    ordered = lean.masked_fill(~present, torch.inf).sort(dim=2).values
    below, low = torch.searchsorted(ordered, lean.contiguous()), ordered[..., :1]
    span = lean.masked_fill(~present, -torch.inf).amax(dim=2, keepdim=True) - low
    steps = ((lean - low) / span.clamp(min=_TINY) * RANKED).clamp(0, RANKED).long()
    many = present.sum(dim=2, keepdim=True) > RANKED
    return torch.where(many, steps, below).clamp(max=RANKED - 1)


def _gains(left: torch.Tensor, whole: torch.Tensor, signed: bool) -> torch.Tensor:
    """On the scale of those of `kernels.find_cuts`, and -1 where a side is empty."""
    (hits, base), (all_hits, all_base) = hits_and_base(left, signed), hits_and_base(whole, signed)
    excess = hits * all_base - base * all_hits
    gains = (excess**2 / (base * (all_base - base) * all_base).clamp(min=1)).sum(dim=3)
    weight = left.sum(dim=3)
    return torch.where((weight > 0) & (weight < whole.sum(dim=3)), gains, -1)
