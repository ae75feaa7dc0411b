"""A tree expert's fitted models, and packing them for prediction."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from boostzoo.boosters.noise_aware.subsets import Subset
from boostzoo.boosters.noise_aware.view import MixedView
from boostzoo.trees.nodes import FEATURE
from boostzoo.trees.tree import Forest, Tree

AnyView = MixedView | Subset
Grove = tuple[AnyView, Forest]


@dataclass
class TreeModel:
    """A tree for each round, with the view that it splits on."""

    vote: float
    views: list[Any] = field(default_factory=list)
    trees: list[Tree] = field(default_factory=list)

    def append(self, view: AnyView, tree: Tree) -> None:
        # Two bytes, where they do, halve a saved model.
        narrowest = np.uint16 if tree.nodes.max() < 1 << 16 else np.uint32
        self.views.append(view)
        self.trees.append(Tree(tree.nodes.astype(narrowest), tree.depth, tree.values, tree.sets))

    def pack(self, start: int, stop: int) -> list[Grove]:
        """Those rounds' trees, in a few forests that each read one wide view."""
        by_view: dict[int, tuple[AnyView, list[Tree]]] = {}
        for view, tree in zip(self.views[start:stop], self.trees[start:stop], strict=True):
            by_view.setdefault(id(view), (view, []))[1].append(tree)
        runs, step = list(by_view.values()), self.views[0].most_joined
        return [self._join(runs[first : first + step]) for first in range(0, len(runs), step)]

    def _join(self, runs: list[tuple[Any, list[Tree]]]) -> Grove:
        whole, places = runs[0][0].joined([view for view, _ in runs])
        trees = [tree for _, own in runs for tree in own]
        forest = Forest(trees, np.full(len(trees), self.vote))
        features = [
            place[tree.nodes[:, FEATURE]]
            for place, (_, own) in zip(places, runs, strict=True)
            for tree in own
        ]
        forest.nodes = forest.nodes.astype(np.uint32)
        used, forest.nodes[:, FEATURE] = np.unique(np.concatenate(features), return_inverse=True)
        return whole.take(used), forest


@dataclass
class TreeModels:
    """Those of a tree expert's models that have a say in predictions."""

    models: list[TreeModel]
    _packed: tuple[tuple[int, int], list[Grove]] | None = None  # the last rounds asked for

    def add_to(self, scores: np.ndarray, X: np.ndarray, start: int, stop: int) -> None:
        packed = self._packed
        if not packed or packed[0] != (start, stop):
            groves = [grove for model in self.models for grove in model.pack(start, stop)]
            packed = self._packed = (start, stop), groves
        for view, forest in packed[1]:
            forest.add_to(scores, view.codes(X))

    def keep_rounds(self, count: int) -> None:
        for model in self.models:
            del model.views[count:], model.trees[count:]

    def __getstate__(self) -> dict[str, Any]:
        return {"models": self.models, "_packed": None}
