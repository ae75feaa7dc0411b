"""A view's codes, worked out on a GPU."""

import torch

from boostzoo.boosters.noise_aware.view import CATEGORY, DIRECTION, REACH, MixedView
from boostzoo.trees.codes import MISSING
from boostzoo.trees.cuda.transfers import upload

_VALUES_AT_ONCE = 1 << 25


def view_codes(view: MixedView, X: torch.Tensor) -> torch.Tensor:
    """As the CPU's, for a view whose mixes all take as many columns."""
    kinds, columns, anchors, cuts = map(upload, (view.kinds, view.columns, view.anchors, view.cuts))
    parts = []
    for rows in X.split(max(1, _VALUES_AT_ONCE // (columns.numel() + cuts.numel()))):
        terms = rows[:, columns].nan_to_num().clamp(-float(REACH), float(REACH))
        mixes = torch.where(kinds[:, None] == DIRECTION, terms * anchors, (terms - anchors) ** 2)
        values = torch.where(kinds < DIRECTION, rows[:, columns[:, 0]], mixes.sum(dim=2))
        passed = (values[..., None] > cuts).sum(dim=2, dtype=torch.int32)
        codes = (1 + passed).masked_fill(values.isnan(), MISSING)
        parts.append(torch.where(kinds == CATEGORY, values.nan_to_num().int(), codes))
    return torch.cat(parts)
