"""The `Backend` of a GPU, which says what each method does. Each reads back at most once."""

import numpy as np
import torch
from triton import cdiv

from boostzoo.trees.backend import Draws, Entries, Lookup, Sample
from boostzoo.trees.criteria import Criterion
from boostzoo.trees.cuda import kernels
from boostzoo.trees.cuda.cuts import Workspace
from boostzoo.trees.cuda.grower import CudaGrower
from boostzoo.trees.cuda.level import TILE
from boostzoo.trees.cuda.transfers import read_back, upload
from boostzoo.trees.nodes import Splits

Tensor = torch.Tensor

_FIXED_POINT = 2.0**32  # floats summed in no fixed order would differ from run to run


class CudaBackend:
    def __init__(self) -> None:
        self._workspace = Workspace()

    def put(self, values: np.ndarray) -> Tensor:
        return upload(values)

    def grower(self, codes: Tensor, n_categories: np.ndarray, criterion: Criterion) -> CudaGrower:
        return CudaGrower(codes, n_categories, criterion, self._workspace)

    def descend(self, splits: Splits, codes: Tensor, rows: Tensor | None = None) -> Tensor:
        reached = torch.empty(len(codes), dtype=torch.int64, device=codes.device)
        tree = upload(np.r_[splits.nodes.ravel(), splits.sets, 0])  # in one copy; sets is not empty
        kernels.descend[(cdiv(len(codes), TILE),)](
            reached,
            tree,
            tree[splits.nodes.size :],
            codes,
            n_rows=len(codes),
            n_columns=codes.shape[1],
            depth=splits.depth,
            ROWS=TILE,
        )
        return reached if rows is None else reached[rows]

    def edge(self, signed: Tensor, h: Lookup) -> float:
        return float((signed * _built(h).sign()).sum())

    def reweigh(self, signed: Tensor, factors: Lookup, floor: float) -> float:
        by = _built(factors)
        sizes = torch.where(signed > 0, signed * by, -signed / by) + floor
        torch.copysign(sizes, signed, out=signed)
        return float(sizes.sum())

    def draw(self, g: Tensor, costs: Lookup, weights: Tensor, n_draws: int, seed: int) -> Draws:
        risks, d = _risks_and_excess(g, costs)
        generator = torch.Generator(g.device).manual_seed(seed)
        luck = torch.rand(len(g), n_draws, generator=generator, dtype=g.dtype, device=g.device)
        labels = torch.searchsorted(g[:, :-1].cumsum(dim=1), luck, right=True)
        wanted = -d.gather(1, labels) * weights[:, None]
        risk, square_norm = read_back(weights @ risks, weights @ (g * d).square().sum(dim=1))
        return Draws(
            labels.T.flatten().short(), wanted.T.flatten().float(), float(risk), float(square_norm)
        )

    def slope(self, g: Tensor, costs: Lookup, weights: Tensor, h: Lookup) -> float:
        _, d = _risks_and_excess(g, costs)
        return -float(weights @ (_built(h) * g * d).sum(dim=1))

    def sum_pairs(self, pairs: Entries, reached: Tensor, n_nodes: int) -> np.ndarray:
        at = reached if pairs.rows is None else reached[pairs.rows]
        weights = pairs.weights.double()
        fixed = (weights * (_FIXED_POINT * 2**20 / weights.abs().sum())).long()
        (sums,) = read_back(
            fixed.new_zeros(2 * n_nodes).index_add_(0, 2 * at + pairs.labels, fixed)  # type: ignore[operator]
        )
        return sums.reshape(n_nodes, 2)

    def tilt(self, p: Tensor, factors: Lookup, floor: float) -> None:
        p.mul_(_built(factors)).add_(float(floor))
        p.div_(p.sum(dim=1, keepdim=True))

    def sample(self, p: Tensor, y: Tensor, weights: Tensor, luck: Tensor, small: float) -> Sample:
        """To count the drawn rows would be a read-back, so the others stay, with a weight of 0."""
        curvature = weights * (p * (1 - p)).sum(dim=1).abs()
        size = curvature + 2 * weights * (1 - p.gather(1, y[:, None].long())[:, 0]).abs()
        weighted = (weights > 0).sum().clamp(min=1)
        chance = (size / (small * size.sum() / weighted + 1e-30)).clamp(max=1)
        boosted = torch.where(luck < chance, weights / chance, 0)
        one_hot = y[:, None] == torch.arange(p.shape[1], device=p.device)
        gradient = boosted[:, None] * _labels_of(one_hot.float() - p)
        rows = torch.arange(len(p), device=p.device)
        return Sample(rows, boosted, gradient, float(curvature.sum() / weighted))

    def sum_by_node(
        self, sample: Sample, p: Tensor, reached: Tensor, n_nodes: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weights, n_labels = sample.weights[:, None], sample.gradient.shape[1]
        values = torch.cat([sample.gradient, weights * _labels_of(p * (1 - p)), weights > 0], dim=1)
        fixed = (values * _FIXED_POINT).long()
        (sums,) = read_back(fixed.new_zeros(n_nodes, fixed.shape[1]).index_add_(0, reached, fixed))
        sums = (sums / _FIXED_POINT).astype(np.float32)
        return sums[:, :n_labels].copy(), sums[:, n_labels:-1].copy(), sums[:, -1].copy()


def _built(table: Lookup) -> Tensor:
    return table.values[table.at]


def _risks_and_excess(g: Tensor, costs: Lookup) -> tuple[Tensor, Tensor]:
    """Each row's expected cost, and d: what each label costs beyond it."""
    table = _built(costs)
    risks = (g * table).sum(dim=1)
    return risks, table - risks[:, None]


def _labels_of(by_class: Tensor) -> Tensor:
    return by_class[:, 1:] if by_class.shape[1] == 2 else by_class
