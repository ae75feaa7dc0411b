"""A view's codes, worked out on a GPU."""

import torch

from boostzoo.boosters.noise_aware.view import REACH, View
from boostzoo.trees.codes import MISSING
from boostzoo.trees.cuda.transfers import upload

_VALUES_AT_ONCE = 1 << 25


def view_codes(X: torch.Tensor, view: View) -> torch.Tensor:
    """As the CPU's, from standardised rows."""
    columns, mixed, anchors, cuts = map(upload, (view.columns, view.mixed, view.anchors, view.cuts))
    n, parts = view.n_directions, []
    for rows in X.split(max(1, _VALUES_AT_ONCE // (mixed.numel() + cuts.numel()))):
        terms = rows[:, mixed].nan_to_num().clamp(-float(REACH), float(REACH))
        directions = (terms[:, :n] * anchors[:n]).sum(dim=2)
        distances = (terms[:, n:] - anchors[n:]).square().sum(dim=2)
        values = torch.cat([rows[:, columns], directions, distances], dim=1)
        passed = (values[..., None] > cuts).sum(dim=2, dtype=torch.int32)
        codes = (1 + passed).masked_fill(values.isnan(), MISSING)
        codes[:, : view.n_categorical] = values[:, : view.n_categorical]
        parts.append(codes)
    return torch.cat(parts)
