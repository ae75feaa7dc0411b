"""`max_depth="auto"`: how deep single trees can go on this data before they stop gaining."""

from dataclasses import replace

import numpy as np

from boostzoo.base import Task
from boostzoo.trees.learner import TreeLearner

DEEPEST = 16
_FOLDS = 5
_ENOUGH_ROWS = 20_000  # held-out rows after which further folds would not change the answer
_SLACK = 0.03  # of the best tree's gain over no tree
_EXTRA_LEVELS = 2  # an ensemble averages away what one tree would overfit


def choose_depth(task: Task[TreeLearner], seed: int) -> tuple[int, bool]:
    """A depth, and whether trees must stay weak, from deep trees cut off at every level."""
    codes, y, weights = task.X, task.y, task.weights
    learner = replace(task.learner, max_depth=DEEPEST)
    errors, held_out = np.zeros(DEEPEST + 1), 0
    fold_of = task.splitter.folds(_FOLDS, seed)
    for fold in range(fold_of.max() + 1):
        train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        tree = learner.fit_classes(y[train], weights[train], seed + fold, train)
        for depth in range(DEEPEST + 1):
            wrong = replace(tree, depth=depth).predict(codes, test) != y[test]
            errors[depth] += weights[test][wrong].sum()
        held_out += len(test)
        if held_out >= _ENOUGH_ROWS:
            break

    # If one tree gets every held-out row right, the problem is that simple: let it be solved.
    solvable = errors.min() == 0
    good_enough = errors <= errors.min() + _SLACK * (errors[0] - errors.min())
    leaf_per_class = int(y.max()).bit_length()
    depth = max(int(good_enough.argmax()), leaf_per_class) + _EXTRA_LEVELS
    return min(depth, DEEPEST), not solvable
