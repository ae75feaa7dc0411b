"""What the tree boosters share: their parameters, and setting up the weak learner."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, ClassVar, cast
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from boostzoo.base import Booster, Task, parameters
from boostzoo.data import inputs
from boostzoo.rules import Rule, one_of, positive, whole
from boostzoo.trees.binning import Binner
from boostzoo.trees.codes import MAX_BINS
from boostzoo.trees.cpu.backend import CpuBackend
from boostzoo.trees.depth import choose_depth
from boostzoo.trees.learner import TreeLearner
from boostzoo.trees.placement import OnTrees
from boostzoo.trees.sklearn_learner import SklearnLearner
from boostzoo.trees.tree import Forest, Tree

TreeTask = Task[Any]  # its learner is a `TreeLearner` or a `SklearnLearner`, each with its members

_FEW_ROWS = 500  # to predict; counting the cores would take longer than threads could save
# Each model's members, their number and their forest. Kept apart, it is never pickled or copied.
_PACKED: WeakKeyDictionary["TreeBooster", tuple[Any, int, Forest | None]] = WeakKeyDictionary()


@parameters
class TreeBooster(OnTrees[TreeLearner | SklearnLearner]):
    """A booster of histogram trees.

    Parameters
    ----------
    n_estimators : the most rounds.
    learning_rate : scales each round's vote.
    max_depth : of the trees. "auto" chooses it from the training rows; see `max_depth_`.
    max_bins : the most bins that a feature is cut into.
    category_smoothing : more makes splits of categories need more evidence; 0 takes the best.
    estimator : a scikit-learn classifier that takes `sample_weight`, to use in place of the trees.
    random_state : a seed gives the same model on any number of threads.
    n_jobs : threads; None or -1 for all cores.
    device : "cpu", "cuda", or "auto" for a GPU if there is one and the table is large.
    """

    learning_rate: float = 1.0
    max_depth: int | str = "auto"
    max_bins: int = 64
    category_smoothing: float = 1.0
    estimator: Any = None

    rules: ClassVar[dict[str, Rule]] = Booster.rules | {
        "max_depth": one_of("auto") | whole(1, 64),
        "max_bins": whole(2, MAX_BINS),
        "category_smoothing": one_of(0) | positive(),
        "estimator": one_of(None)
        | Rule(
            "a classifier whose fit takes sample_weight",
            lambda v: not isinstance(v, type) and has_fit_parameter(v, "sample_weight"),
        ),
    }

    @property
    def takes_sparse(self) -> bool:  # type: ignore[override]
        return self.estimator is None

    def prepare(self, task: Task[None], seed: int) -> TreeTask:
        self.binner_: Binner | None = None
        self.max_depth_: int | None = None
        cpu = CpuBackend(self.threads)
        if self.estimator is not None:
            return task.replace(learner=SklearnLearner(cpu, self.estimator, task.X))
        self.binner_ = Binner.fit(task.X, task.y, task.n_categories, self.max_bins, cpu.threads)
        codes = self.binner_.transform(task.X, cpu.threads)
        learner = TreeLearner(cpu, codes, self.binner_.n_categories, 1, self.category_smoothing)
        binned = task.replace(X=codes, learner=learner)
        if self.max_depth == "auto":
            self.max_depth_, learner.stay_weak = choose_depth(binned, seed)
        else:
            self.max_depth_ = int(self.max_depth)
        backend = self.choose_backend(binned)
        X, y, weights = map(backend.put, (binned.X, task.y, task.weights))
        learner = replace(learner, backend=backend, codes=X, max_depth=self.max_depth_)
        return task.replace(X=X, y=y, weights=weights, learner=learner)

    def encode(self, X: Any) -> Any:
        return self.binner_.transform(X, self._threads_for(X)) if self.binner_ else X

    def sum_scores(self, X: Any, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        if (forest := self._forest()) is None:
            yield from super().sum_scores(X, rounds)
            return
        scores, threads = np.zeros((len(X), len(self.classes_))), self._threads_for(X)
        for start, stop in pairwise([0, *rounds]):
            forest.add_to(scores, X, start, stop, threads)
            yield scores

    def probabilities(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """The usual ones. SciPy's softmax would be much of the time that one row takes."""
        p = scores * (math.sqrt(votes @ votes) / votes.sum())
        p -= p.max(axis=1, keepdims=True)
        np.exp(p, out=p)
        p /= p.sum(axis=1, keepdims=True)
        return p

    def _last_stage(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Without the general checks, which would take longer than one row does."""
        if not self.__sklearn_is_fitted__() or (forest := self._forest()) is None:
            return super()._last_stage(X)
        codes = self.encode(inputs.read_new_rows(self, X))
        (scores,) = self.sum_scores(codes, [len(forest.votes)])
        return scores, forest.votes

    def _forest(self) -> Forest | None:
        """The members in one array, if they are all the engine's trees, of one kind."""
        members, count, forest = _PACKED.get(self, (None, 0, None))
        if members is not self.estimators_ or count != len(members):
            members = self.estimators_
            kinds = {member.kind if type(member) is Tree else None for member in members}
            packs = len(kinds) == 1 and None not in kinds
            forest = Forest(cast(list[Tree], members), self.estimator_weights_) if packs else None
            _PACKED[self] = members, len(members), forest
        return forest

    def _threads_for(self, X: Any) -> int:
        return self.threads if X.shape[0] > _FEW_ROWS else 1
