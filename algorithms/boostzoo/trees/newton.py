"""A tree whose leaves take a Newton step on the weighted log loss of a softmax."""

import numpy as np

from boostzoo.runtime.arrays import Array, to_device_of
from boostzoo.runtime.compiled import kernel
from boostzoo.trees.cpu.grower import Grower
from boostzoo.trees.cpu.histogram import Entries
from boostzoo.trees.devices import with_gpu_twin
from boostzoo.trees.tree import LEFT, Tree

UNIT = 1 / 63  # of a leaf's values, which are bytes: a thousand rounds of floats would not fit
_LONGEST = 2.0  # step; long ones would let a few early trees decide
_RIDGE = 0.6  # of a row's mean curvature; a fixed one would stall the fit as the loss falls
KEPT = 0.7  # the chance that a row takes part
_MOST_ROWS = 150_000  # from more, each tree draws about this many
SMALL = 0.3  # of the mean gradient; below this, rows are sampled in proportion and weigh more
FLOOR = np.float32(1e-25)  # keeps probabilities clear of zero, and of the slow numbers above it


def fit_newton(
    grower: Grower,
    p: Array,
    y: Array,
    weights: Array,
    max_depth: int,
    shrinkage: float,
    seed: int,
) -> tuple[Tree, Array]:
    """A tree, and the node at which each row stops. Rows of weight 0 take no part.

    A node's children keep n / (n + shrinkage) of their difference from it, where it has n rows.
    """
    luck = np.random.default_rng(seed).random(len(y), np.float32) * max(1, len(y) / _MOST_ROWS)
    rows, boosted, amounts, curvature = _sample(p, y, weights, to_device_of(p, luck), grower.width)
    growth = grower.grow(Entries(rows, rows, amounts), True, max_depth, seed)
    reached = Tree(growth.nodes, growth.depth, y).apply(grower.table)
    sums = _sum_by_node(len(growth.nodes), reached, rows, boosted, p, y)
    values = _steps(growth.nodes, *sums, float(shrinkage), _RIDGE * curvature + 1e-20)
    return Tree(growth.nodes, growth.depth, values), reached


def move(p: Array, tree: Tree, reached: Array, step: float) -> None:
    """p = softmax(log p + step * tree), in place."""
    _move(p, tree.values, reached, np.exp(step * np.arange(-128, 128, dtype=np.float32)))


@with_gpu_twin
@kernel(fastmath=True)
def _sample(
    p: np.ndarray, y: np.ndarray, weights: np.ndarray, luck: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The rows that take part, their weights, the sums to split on, and the mean curvature.

    The sums are each class's gradient, down and up, so a split is scored class by class.
    """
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

    rows, boosted = np.empty(n, np.uint32), np.empty(n, np.float32)
    live, total = 0, 1e-30
    for i in range(n):
        chance = min(1.0, size[i] * taking_part / (SMALL * all_size))
        if luck[i] < KEPT * chance:
            rows[live], boosted[live] = i, weights[i] / chance
            total += size[i] / chance
            live += 1

    amounts, scale = np.zeros((live, width), np.int32), 2.0**29 / total
    for entry in range(live):
        i, factor = rows[entry], boosted[entry] * scale
        for k in range(n_classes):
            amounts[entry, 2 * k] = np.int32(factor * p[i, k] * (k != y[i]))
        amounts[entry, 2 * y[i] + 1] = np.int32(factor * abs(1 - p[i, y[i]]))
    return rows[:live], boosted[:live], amounts, all_curvature / taking_part


@with_gpu_twin
@kernel(fastmath=True)
def _sum_by_node(
    n_nodes: int,
    reached: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    p: np.ndarray,
    y: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    shape = n_nodes, p.shape[1]
    gradient, curvature = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    counts = np.zeros(n_nodes, np.float32)
    for entry in range(len(rows)):
        i, weight = rows[entry], weights[entry]
        node = reached[i]
        counts[node] += 1
        gradient[node, y[i]] += weight
        for k in range(shape[1]):
            gradient[node, k] -= weight * p[i, k]
            curvature[node, k] += weight * p[i, k] * (np.float32(1) - p[i, k])
    return gradient, curvature, counts


@kernel(fastmath=True)
def _steps(
    nodes: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    counts: np.ndarray,
    shrinkage: float,
    ridge: float,
) -> np.ndarray:
    """Each node's step, from the leaves' sums."""
    shape = gradient.shape
    for node in range(len(nodes) - 1, -1, -1):  # children come after their parent
        left = np.int64(nodes[node, LEFT])
        if left != node:
            counts[node] = counts[left] + counts[left + 1]
            for k in range(shape[1]):
                gradient[node, k] = gradient[left, k] + gradient[left + 1, k]
                curvature[node, k] = curvature[left, k] + curvature[left + 1, k]

    own, shrunk, values = gradient, curvature, np.empty(shape, np.int8)
    for node in range(len(nodes)):
        for k in range(shape[1]):
            own[node, k] = shrunk[node, k] = gradient[node, k] / (
                curvature[node, k] + np.float32(ridge)
            )
    for node in range(len(nodes)):
        left = np.int64(nodes[node, LEFT])
        if left != node:
            kept = np.float32(counts[node] / (counts[node] + shrinkage))
            for child in range(left, left + 2):
                for k in range(shape[1]):
                    shrunk[child, k] = shrunk[node, k] + kept * (own[child, k] - own[node, k])
        for k in range(shape[1]):
            values[node, k] = np.rint(min(max(shrunk[node, k], -_LONGEST), _LONGEST) / UNIT)
    return values


@with_gpu_twin
@kernel(fastmath=True)
def _move(p: np.ndarray, values: np.ndarray, reached: np.ndarray, factors: np.ndarray) -> None:
    for i in range(len(p)):
        total = np.float32(0)
        for k in range(p.shape[1]):
            p[i, k] = p[i, k] * factors[np.uint8(values[reached[i], k] + 128)] + FLOOR
            total += p[i, k]
        for k in range(p.shape[1]):
            p[i, k] /= total
