"""What the tree boosters share: their parameters, and setting up the weak learner."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from boostzoo.base import Booster, Task, parameters
from boostzoo.rules import Rule, one_of, whole
from boostzoo.trees.binning import MISSING, Binner
from boostzoo.trees.depth import choose_depth
from boostzoo.trees.learner import TreeLearner
from boostzoo.trees.placement import OnTrees
from boostzoo.trees.sklearn_learner import SklearnLearner
from boostzoo.trees.tree import Tree, add_trees

TreeTask = Task[TreeLearner | SklearnLearner]


@parameters
class TreeBooster(OnTrees[TreeLearner | SklearnLearner]):
    """A booster of histogram trees.

    Parameters
    ----------
    n_estimators : the most rounds.
    learning_rate : scales each round's vote.
    max_depth : of the trees. "auto" chooses it from the training rows; see `max_depth_`.
    max_bins : the most bins that a feature is cut into.
    estimator : a scikit-learn classifier that takes `sample_weight`, to use in place of the trees.
    random_state : a seed gives the same model on any number of threads.
    n_jobs : threads; None or -1 for all cores.
    device : "cpu", "cuda", or "auto" for a GPU if there is one and the table is large.
    """

    learning_rate: float = 1.0
    max_depth: int | str = "auto"
    max_bins: int = 64
    estimator: Any = None

    rules: ClassVar[dict[str, Rule]] = Booster.rules | {
        "max_depth": one_of("auto") | whole(1, 64),
        "max_bins": whole(2, MISSING),
        "estimator": one_of(None)
        | Rule(
            "a classifier whose fit takes sample_weight",
            lambda v: not isinstance(v, type) and has_fit_parameter(v, "sample_weight"),
        ),
    }

    def prepare(self, task: Task[None], seed: int) -> TreeTask:
        X = task.X
        self.binner_: Binner | None = None
        self.max_depth_: int | None = None
        if self.estimator is not None:
            return task.replace(learner=SklearnLearner(self.estimator, X))
        self.binner_ = Binner.fit(X, self.max_bins, self.threads)
        codes = self.binner_.transform(X, self.threads)
        if self.max_depth == "auto":
            self.max_depth_, stay_weak = choose_depth(task.replace(X=codes), seed, self.threads)
        else:
            self.max_depth_, stay_weak = int(self.max_depth), False
        placed = self.place(task.replace(X=codes))
        learner = TreeLearner(placed.X, self.max_depth_, self.threads, stay_weak)
        return placed.replace(learner=learner)

    def encode(self, X: np.ndarray) -> np.ndarray:
        return self.binner_.transform(X, self.threads) if self.binner_ else X

    def add_members(
        self, scores: np.ndarray, members: list[Any], votes: np.ndarray, X: Any
    ) -> None:
        alike = all(type(member) is Tree for member in members)
        if alike and len({member.values.shape[1:] for member in members}) == 1:
            add_trees(scores, members, votes, X, self.threads)
        else:
            super().add_members(scores, members, votes, X)
