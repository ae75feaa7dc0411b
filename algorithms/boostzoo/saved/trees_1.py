"""The trees of release 0.2, whose one-byte codes counted from 0 and gave gaps 255."""

from typing import Any

import numpy as np

from boostzoo.saved.noise_aware_2 import Trees
from boostzoo.trees.binning import Binner
from boostzoo.trees.nodes import CUT, GAPS_LEFT, GAPS_RIGHT, KIND, LEAF_CUT, LEFT
from boostzoo.trees.tree import Tree


def upgrade_trees(model: Any) -> None:
    model.estimators_ = [_upgraded(member) for member in model.estimators_]
    if getattr(model, "binner_", None):
        edges = model.binner_.edges[:, :-1]  # the last was always infinity
        starts = np.arange(len(edges) + 1) * edges.shape[1]
        features = np.arange(len(edges))
        model.binner_ = Binner(edges.ravel(), starts, features, features >= 0, 0 * features)
    if hasattr(model, "scaler_"):
        model.scaler_ = type(model.scaler_)(**vars(model.scaler_), categories={})


def _upgraded(member: Any) -> Any:
    """Also within the members of users' own boosters, which may hold trees anywhere."""
    if isinstance(member, Tree):
        return _upgraded_tree(member)
    if type(member) in (list, tuple):
        return type(member)(map(_upgraded, member))
    if type(member) is dict:
        return {key: _upgraded(value) for key, value in member.items()}
    if hasattr(member, "_fields"):
        return member._make(map(_upgraded, member))
    if isinstance(member, Trees) or (hasattr(member, "add_to") and hasattr(member, "__dict__")):
        vars(member).update(_upgraded(vars(member)))
    return member


def _upgraded_tree(tree: Tree) -> Tree:
    """Its nodes were in the order that they grew in, and KIND said whether gaps went left."""
    order = [0]
    for node in order:
        if (left := int(tree.nodes[node, LEFT])) != node:
            order += [left, left + 1]
    nodes = tree.nodes[order]
    is_leaf = nodes[:, LEFT] == order
    nodes[:, LEFT] = np.argsort(order)[nodes[:, LEFT]]
    nodes[:, CUT] = np.where(is_leaf, LEAF_CUT, nodes[:, CUT] + 1)
    nodes[:, KIND] = np.where(is_leaf | (nodes[:, KIND] == 1), GAPS_LEFT, GAPS_RIGHT)
    return Tree(nodes, tree.depth, tree.values[order])
