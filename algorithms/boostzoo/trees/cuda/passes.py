"""The engine's passes over the rows, as tensor operations. Each is a CPU kernel's twin."""

import numpy as np
import torch

from boostzoo.boosters.noise_aware import views
from boostzoo.runtime.arrays import on_host, to_device_of
from boostzoo.trees import newton
from boostzoo.trees.binning import MISSING

_VALUES_AT_ONCE = 1 << 27
_FIXED_POINT = 2.0**32  # floats summed in no fixed order would differ from run to run


def heaviest_label(signed: torch.Tensor) -> float:
    return float(signed.abs().sum(dim=0).max())


def pair_up(
    signed: torch.Tensor, scale: float, room: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    amounts = (signed * scale).round().int()
    rows = amounts.any(dim=1).nonzero()[:, 0]
    return rows.int(), _down_and_up(amounts[rows])


def codes(X: torch.Tensor, view: views.View) -> torch.Tensor:
    columns, mixed, anchors, cuts = (
        to_device_of(X, a) for a in (view.columns, view.mixed, view.anchors, view.cuts)
    )
    n, parts = view.n_directions, []
    for rows in X.split(max(1, _VALUES_AT_ONCE // (mixed.numel() + cuts.numel()))):
        terms = rows[:, mixed].nan_to_num().clamp(-float(views.REACH), float(views.REACH))
        directions = (terms[:, :n] * anchors[:n]).sum(dim=2)
        distances = (terms[:, n:] - anchors[n:]).square().sum(dim=2)
        values = torch.cat([rows[:, columns], directions, distances], dim=1)
        counts = (values[..., None] > cuts).sum(dim=2, dtype=torch.uint8)
        parts.append(counts.masked_fill(values.isnan(), MISSING))
    return torch.cat(parts)


def sample(
    p: torch.Tensor, y: torch.Tensor, weights: torch.Tensor, luck: torch.Tensor, width: int
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, float]:
    curvature = weights * (p * (1 - p)).sum(dim=1).abs()
    size = curvature + 2 * weights * (1 - p.gather(1, y[:, None])[:, 0]).abs()
    taking_part = (weights > 0).sum() + 1e-9
    chance = (size * taking_part / (newton.SMALL * size.sum() + 1e-30)).clamp(max=1)
    rows = (luck < newton.KEPT * chance).nonzero()[:, 0]
    boosted, size = ((values / chance)[rows].double() for values in (weights, size))
    scale = 2.0**29 / (size.sum() + 1e-30)
    gradient = (_residuals(p, y, rows) * (boosted * scale)[:, None]).int()
    return rows.int(), boosted, _down_and_up(gradient), float(curvature.sum() / taking_part)


def sum_by_node(
    n_nodes: int,
    reached: torch.Tensor,
    rows: torch.Tensor,
    weights: torch.Tensor,
    p: torch.Tensor,
    y: torch.Tensor,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    gradient, curvature = _residuals(p, y, rows), (p * (1 - p))[rows]
    values = torch.cat([gradient, curvature], dim=1) * weights[:, None]
    fixed = (torch.cat([values, torch.ones_like(weights)[:, None]], dim=1) * _FIXED_POINT).long()
    summed = fixed.new_zeros(n_nodes, fixed.shape[1]).index_add_(0, reached[rows], fixed)
    sums, K = (on_host(summed) / _FIXED_POINT).astype(np.float32), p.shape[1]
    return sums[:, :K].copy(), sums[:, K:-1].copy(), sums[:, -1].copy()


def move(p: torch.Tensor, values: np.ndarray, reached: torch.Tensor, factors: np.ndarray) -> None:
    p.mul_(to_device_of(p, factors[values.astype(int) + 128])[reached]).add_(float(newton.FLOOR))
    p.div_(p.sum(dim=1, keepdim=True))


def _down_and_up(amounts: torch.Tensor) -> torch.Tensor:
    return torch.stack([-amounts, amounts], dim=2).relu().flatten(1)


def _residuals(p: torch.Tensor, y: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    return (y[rows, None] == torch.arange(p.shape[1], device=p.device)).float() - p[rows]
