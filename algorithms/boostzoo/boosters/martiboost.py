"""MartiBoost: P. Long and R. Servedio, Martingale boosting, 2005."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from boostzoo.base import NoBetterThanChance, Round, parameters
from boostzoo.rules import Rule, fraction
from boostzoo.tree_booster import TreeBooster, TreeTask


@dataclass(frozen=True)
class Layer:
    """One layer of each class's branching program. Two classes need only the second's.

    A row's score for a class is its positive votes less its negative ones, so the score names the
    node that it has reached. A frozen node sends its rows `far`, where they stay.
    """

    nodes: dict[int, dict[int, Any]]  # class -> score -> a learner, or a frozen node's -1 or 1
    far: int

    def add_to(self, scores: np.ndarray, X: np.ndarray, vote: float) -> None:
        for label, nodes in self.nodes.items():
            for score, rows in list(_open_nodes(scores[:, label], self.far)):
                # Where no training row went, go on in the direction of the votes so far.
                node = nodes.get(score, 1 if score >= 0 else -1)
                if isinstance(node, int):
                    scores[rows, label] = node * (self.far + abs(score + node))
                else:
                    scores[rows, label] += 2.0 * node.predict(X, rows) - 1
        if len(self.nodes) == 1:
            # The half gives a tie to the positive class.
            scores[:, 0] = -scores[:, 1] - 0.5


@parameters
class MartiBoost(TreeBooster):
    """A branching program: rows with equally many positive votes share their next learner.

    More than two classes go one against the rest. `history_` has `nodes`, the learners trained in
    the layer, and `frozen`, the share of the weight that has reached a frozen node.

    Parameters
    ----------
    epsilon : a node freezes when it gets under epsilon / (T (T + 1)) of either class.

    The others are those of `TreeBooster`, with stumps by default and no learning rate.
    """

    epsilon: float = 0.1
    max_depth: int | str = 1
    learning_rate: float = field(default=1.0, init=False)

    rules: ClassVar[dict[str, Rule]] = TreeBooster.rules | {"epsilon": fraction()}

    def start(self, task: TreeTask) -> np.ndarray:
        return np.zeros((len(task.y), task.n_classes))

    def boost(self, task: TreeTask, scores: np.ndarray, seed: int) -> Round:
        layer = Layer({label: {} for label in _positives(task)}, far=self.n_estimators + 1)
        trained = 0
        for label, score, rows, weights in self._balanced_nodes(task, scores):
            y, nodes = (task.y[rows] == label).astype(np.intp), layer.nodes[label]
            if isinstance(weights, int):
                nodes[score] = weights
                continue
            tree = task.learner.fit_classes(y, weights, seed, rows)
            if weights[tree.predict(task.X, rows) == y].sum() > 0.5 + 1e-12:
                nodes[score], trained = tree, trained + 1
            else:
                # A learner with no edge would push both classes one way. Let the majority answer.
                nodes[score] = 1 if np.average(y, weights=task.weights[rows]) > 0.5 else -1
        if not trained and not self.history_:
            raise NoBetterThanChance
        layer.add_to(scores, task.X, 1.0)
        frozen = np.abs(scores[:, _positives(task)]) >= layer.far
        record = {"nodes": trained, "frozen": float((frozen.mean(axis=1) * task.weights).sum())}
        return Round(layer, 1.0, record, "every node is frozen" if frozen.all() else None)

    def weigh_rows(self, task: TreeTask, scores: np.ndarray) -> np.ndarray:
        total = np.zeros(len(task.y))
        for _, _, rows, weights in self._balanced_nodes(task, scores):
            if not isinstance(weights, int):
                total[rows] += weights * task.weights[rows].sum()
        return total

    def _balanced_nodes(
        self, task: TreeTask, scores: np.ndarray
    ) -> Iterator[tuple[int, int, np.ndarray, np.ndarray | int]]:
        """Each node's class, score and rows, then their weights or, if it freezes, its answer."""
        least = self.epsilon / (self.n_estimators * (self.n_estimators + 1))
        for label in _positives(task):
            y = (task.y == label).astype(np.intp)
            class_weights = np.bincount(y, task.weights)
            for score, rows in _open_nodes(scores[:, label], self.n_estimators + 1):
                mass = np.bincount(y[rows], task.weights[rows], minlength=2)
                share = mass / class_weights
                if share.min() <= least:
                    yield label, score, rows, 1 if share[1] > share[0] else -1
                else:
                    yield label, score, rows, task.weights[rows] / (2 * mass[y[rows]])


def _positives(task: TreeTask) -> range:
    return range(task.n_classes == 2, task.n_classes)


def _open_nodes(scores: np.ndarray, far: int) -> Iterator[tuple[int, np.ndarray]]:
    """The rows at each score that is not frozen."""
    rows = np.flatnonzero(np.abs(scores) < far)
    rows = rows[np.argsort(scores[rows], kind="stable")]
    values, starts = np.unique(scores[rows], return_index=True)
    return zip(values.astype(int).tolist(), np.split(rows, starts[1:]), strict=False)
