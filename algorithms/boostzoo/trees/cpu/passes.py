"""The passes over the rows that boosters make between trees. `Backend` says what each one does.

Each takes a part of the rows at a time. Two classes get code of their own from the compiler, by
passing their number of columns as a constant.
"""

import numpy as np
from numba import prange

from boostzoo.runtime.compiled import RowPass, inlined, kernel, part_of
from boostzoo.trees.cpu.gains import scramble


@inlined
def _total(parts: np.ndarray) -> float:
    total = 0.0
    for part in range(len(parts)):
        total += parts[part]
    return total


@RowPass
def edge(n_parts: int, signed: np.ndarray, signs: np.ndarray, at: np.ndarray) -> float:
    sums = np.empty(n_parts)
    for part in prange(n_parts):
        span = part_of(len(at), part, n_parts)
        if signed.shape[1] == 1:
            sums[part] = _edge(np.int64(1), signed[span], signs, at[span])
        else:
            sums[part] = _edge(signed.shape[1], signed[span], signs, at[span])
    return _total(sums)


@inlined
def _edge(n_labels: int, signed: np.ndarray, signs: np.ndarray, at: np.ndarray) -> float:
    total = 0.0
    for i in range(len(at)):
        own = 0.0
        for k in range(n_labels):
            own += signed[i, k] * signs[at[i], k]
        total += own
    return total


@RowPass
def reweigh(
    n_parts: int, signed: np.ndarray, factors: np.ndarray, at: np.ndarray, floor: float
) -> float:
    """`factors` is (nodes, labels, 2): for negative weights, then for positive ones."""
    sums = np.empty(n_parts)
    for part in prange(n_parts):
        span = part_of(len(at), part, n_parts)
        if signed.shape[1] == 1:
            sums[part] = _reweigh(np.int64(1), signed[span], factors, at[span], floor)
        else:
            sums[part] = _reweigh(signed.shape[1], signed[span], factors, at[span], floor)
    return _total(sums)


@inlined
def _reweigh(
    n_labels: int, signed: np.ndarray, factors: np.ndarray, at: np.ndarray, floor: float
) -> float:
    total = 0.0
    for i in range(len(at)):
        own = 0.0
        for k in range(n_labels):
            weight = signed[i, k]
            size = abs(weight) * factors[at[i], k, np.uint8(weight > 0)] + floor
            signed[i, k] = np.copysign(size, weight)
            own += size
        total += own
    return total


@RowPass
def draw(
    n_parts: int,
    g: np.ndarray,
    costs: np.ndarray,
    cost_at: np.ndarray,
    weights: np.ndarray,
    seed: int,
    labels: np.ndarray,
    wanted: np.ndarray,
) -> tuple[float, float]:
    """`labels` and `wanted` are (draws, rows)."""
    risks, norms = np.empty(n_parts), np.empty(n_parts)
    for part in prange(n_parts):
        span, salt = part_of(len(g), part, n_parts), scramble(seed * n_parts + np.int64(part))
        for turn in range(len(labels)):
            rows = g[span], costs, cost_at[span], weights[span]
            drawn = scramble(salt + turn), labels[turn][span], wanted[turn][span]
            if g.shape[1] == 2:
                risks[part], norms[part] = _draw(np.int64(2), *rows, *drawn)
            else:
                risks[part], norms[part] = _draw(g.shape[1], *rows, *drawn)
    return _total(risks), _total(norms)


@inlined
def _draw(
    n_classes: int,
    g: np.ndarray,
    costs: np.ndarray,
    cost_at: np.ndarray,
    weights: np.ndarray,
    salt: int,
    labels: np.ndarray,
    wanted: np.ndarray,
) -> tuple[float, float]:
    risk = square_norm = 0.0
    for i in range(len(g)):
        own, luck = np.uint64(cost_at[i]), (scramble(salt + i) & (1 << 53) - 1) * 2.0**-53
        expected = below = squares = 0.0
        label = 0
        for k in range(n_classes):
            expected += g[i, k] * costs[own, k]
            below += g[i, k]
            label += below <= luck
        for k in range(n_classes):
            gradient = g[i, k] * (costs[own, k] - expected)
            squares += gradient * gradient
        label = min(label, n_classes - 1)
        labels[i], wanted[i] = label, (expected - costs[own, np.uint64(label)]) * weights[i]
        risk, square_norm = risk + expected * weights[i], square_norm + squares * weights[i]
    return risk, square_norm


@RowPass
def slope(
    n_parts: int,
    g: np.ndarray,
    costs: np.ndarray,
    cost_at: np.ndarray,
    weights: np.ndarray,
    h: np.ndarray,
    at: np.ndarray,
) -> float:
    sums = np.empty(n_parts)
    for part in prange(n_parts):
        span = part_of(len(g), part, n_parts)
        rows = g[span], costs, cost_at[span], weights[span], h, at[span]
        sums[part] = _slope(np.int64(2), *rows) if g.shape[1] == 2 else _slope(g.shape[1], *rows)
    return _total(sums)


@inlined
def _slope(
    n_classes: int,
    g: np.ndarray,
    costs: np.ndarray,
    cost_at: np.ndarray,
    weights: np.ndarray,
    h: np.ndarray,
    at: np.ndarray,
) -> float:
    total = 0.0
    for i in range(len(g)):
        own, expected, downhill = np.uint64(cost_at[i]), 0.0, 0.0
        for k in range(n_classes):
            expected += g[i, k] * costs[own, k]
        for k in range(n_classes):
            downhill += h[at[i], k] * g[i, k] * (expected - costs[own, k])
        total += downhill * weights[i]
    return total


@RowPass
def sum_pairs(
    n_parts: int, at: np.ndarray, labels: np.ndarray, signed: np.ndarray, sums: np.ndarray
) -> None:
    """`sums` is (parts, nodes, 2)."""
    for part in prange(n_parts):
        span = part_of(len(at), part, n_parts)
        nodes, classes, weights, own = at[span], labels[span], signed[span], sums[part]
        for i in range(len(nodes)):
            own[nodes[i], np.uint8(classes[i])] += weights[i]


@RowPass
def tilt(n_parts: int, p: np.ndarray, factors: np.ndarray, at: np.ndarray, floor: float) -> None:
    for part in prange(n_parts):
        span = part_of(len(p), part, n_parts)
        if p.shape[1] == 2:
            _tilt(np.int64(2), p[span], factors, at[span], floor)
        else:
            _tilt(p.shape[1], p[span], factors, at[span], floor)


@inlined
def _tilt(n_classes: int, p: np.ndarray, factors: np.ndarray, at: np.ndarray, floor: float) -> None:
    for i in range(len(p)):
        total = floor - floor
        for k in range(n_classes):
            total += p[i, k] * factors[at[i], k] + floor
        share = p.dtype.type(1) / total
        for k in range(n_classes):
            p[i, k] = (p[i, k] * factors[at[i], k] + floor) * share


@kernel(fastmath=True)
def sample(
    p: np.ndarray, y: np.ndarray, weights: np.ndarray, luck: np.ndarray, small: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    n, n_classes = p.shape
    size = np.empty(n, np.float32)
    taking_part, all_curvature, all_size = 1e-9, 0.0, 1e-30
    for i in range(n):
        spread = np.float32(0)
        for k in range(n_classes):
            spread += p[i, k] * (np.float32(1) - p[i, k])
        size[i] = weights[i] * (abs(spread) + 2 * abs(1 - p[i, y[i]]))
        taking_part += weights[i] > 0
        all_curvature += weights[i] * abs(spread)
        all_size += size[i]

    rows, boosted, live = np.empty(n, np.uint32), np.empty(n, np.float32), 0
    for i in range(n):
        chance = min(1.0, size[i] * taking_part / (small * all_size))
        rows[live], boosted[live] = i, weights[i] / max(chance, 1e-30)
        live += luck[i] < chance

    first = int(n_classes == 2)
    gradient = np.empty((live, n_classes - first), np.float32)
    for entry in range(live):
        i = rows[entry]
        for k in range(first, n_classes):
            gradient[entry, k - first] = boosted[entry] * (np.float32(k == y[i]) - p[i, k])
    return rows[:live], boosted[:live], gradient, all_curvature / taking_part


@kernel(fastmath=True)
def sum_by_node(
    rows: np.ndarray,
    weights: np.ndarray,
    gradient: np.ndarray,
    p: np.ndarray,
    reached: np.ndarray,
    n_nodes: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    shape = n_nodes, gradient.shape[1]
    gradients, curvatures = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    counts = np.zeros(n_nodes, np.float32)
    for entry in range(len(rows)):
        node, own = reached[rows[entry]], p[rows[entry], p.shape[1] - shape[1] :]
        counts[node] += 1
        for k in range(shape[1]):
            gradients[node, k] += gradient[entry, k]
            curvatures[node, k] += weights[entry] * own[k] * (np.float32(1) - own[k])
    return gradients, curvatures, counts
