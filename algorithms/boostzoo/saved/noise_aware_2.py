"""The noise-aware booster of model formats 1 and 2, which had oblique trees alone."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from boostzoo.boosters.noise_aware.blend import Blend
from boostzoo.boosters.noise_aware.groves import TreeModel, TreeModels
from boostzoo.boosters.noise_aware.view import MixedView
from boostzoo.trees.newton import UNIT
from boostzoo.trees.tree import Tree

_THEN = "boostzoo.boosters.noise_aware"
CLASSES = {
    (f"{_THEN}.booster", "Trees"): (__name__, "Trees"),
    (f"{_THEN}.view", "View"): (__name__, "View"),
    (f"{_THEN}.views", "View"): (__name__, "View"),
    (f"{_THEN}.views", "Scaler"): (f"{_THEN}.scaler", "Scaler"),
}


class View(NamedTuple):
    columns: np.ndarray
    mixed: np.ndarray
    anchors: np.ndarray
    n_directions: int
    cuts: np.ndarray
    n_categorical: int = 0  # the first columns


@dataclass
class Trees:
    """A round: each fold's tree, and last, with half the say, the tree of all rows."""

    view: View
    trees: list[Tree]


def upgrade(model: Any) -> None:
    """In place, to a blend of that one expert."""
    n_folds, step = len(model.estimators_[0].trees) - 1, UNIT * model.history_[0]["vote"]
    models = [TreeModel(step * say) for say in [0.5 / n_folds] * n_folds + [0.5]]
    for old in model.estimators_:
        columns, mixed, anchors, n_directions, cuts, n_categorical = old.view
        is_category = np.arange(len(columns)) < n_categorical
        view = replace(MixedView.of(columns, is_category, mixed, anchors, n_directions), cuts=cuts)
        for own, tree in zip(models, old.trees, strict=True):
            own.append(view, tree)
    model.experts_, offsets = {"oblique": TreeModels(models)}, np.zeros(len(model.classes_))
    model.estimators_ = [
        Blend({"oblique": record["round"]}, {"oblique": record["sharpness"]}, offsets)
        for record in model.history_
    ]
