"""The one boosting loop: validation, rounds, stopping, history, resuming and staged prediction."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar, dataclass_transform

import joblib
import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from boostzoo.data import inputs
from boostzoo.data.folds import Splitter
from boostzoo.data.images import ImageFiles
from boostzoo.data.limits import MAX_CLASSES, MAX_ROWS
from boostzoo.rules import Rule, one_of, positive, whole
from boostzoo.runtime.arrays import Array, on_host

MODEL_FORMAT = 3  # of a pickled booster; `boostzoo.load` upgrades earlier ones
_LARGEST_UNSTREAMED = 64  # pixels a side

Learner = TypeVar("Learner")
Rounds = Sequence[int] | None
Class = TypeVar("Class")


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field,))
def parameters(booster: type[Class]) -> type[Class]:
    """Write a booster's constructor, from its annotated defaults and those of its bases."""
    return dataclass(eq=False, repr=False, kw_only=True)(booster)


class Problem(NamedTuple):
    """What a booster may know of a data set before it is given the rows."""

    rows: int
    features: int
    classes: int
    image_shape: tuple[int, ...] | None = None
    streamed: bool = False  # from image files


class Member(Protocol):
    """What one round adds to the ensemble."""

    def add_to(self, scores: np.ndarray, X: np.ndarray, vote: float) -> None:
        """Add `vote` times this member's output to `scores` (rows, classes), in place."""


@dataclass(frozen=True)
class Task(Generic[Learner]):
    """The training rows, as a round sees them."""

    X: Array  # in the form that `learner` and its members read
    y: Array  # 0 to n_classes - 1
    weights: Array  # the caller's, all above 0, summing to 1
    n_classes: int
    kept: np.ndarray  # for each of the caller's rows, whether it is among these
    n_categories: np.ndarray  # of each feature, whose values count them; 0 for an ordered one
    splitter: Splitter  # for any folds or held-out rows
    learner: Learner

    def replace(self, **changes: Any) -> "Task[Any]":
        return replace(self, **changes)

    def for_all_rows(self, values: np.ndarray, otherwise: float = 0) -> np.ndarray:
        """Values of these rows, with a place for the caller's rows of weight 0 too."""
        whole = np.full((len(self.kept), *values.shape[1:]), otherwise, values.dtype)
        whole[self.kept] = values
        return whole


@dataclass(frozen=True)
class Round:
    member: Member
    vote: float
    record: dict[str, Any] = field(default_factory=dict)  # goes into `history_`
    last: str | None = None  # why no round should follow this one


class NoBetterThanChance(ValueError):
    """Raised by a round whose learner is useless. It ends the fit; in round 1, as an error."""

    def __init__(self, message: str = "the weak learner is no better than chance") -> None:
        super().__init__(message)


@parameters
class Booster(ClassifierMixin, BaseEstimator, ABC, Generic[Learner]):
    """A subclass supplies `start` and `boost`, and its family supplies `prepare` and `encode`.

    Attributes
    ----------
    columns_ : how a data frame's columns are read, or None after a fit to an array.
    classes_ : the labels, sorted. Rows of weight 0 are left out of the fit altogether.
    estimators_, estimator_weights_ : each round's member and vote.
    history_ : a dict per round, with `round`, `vote` and whatever the booster records.
    stop_reason_ : why the fit ended before `n_estimators` rounds, or None.
    """

    n_estimators: int = field(default=100, kw_only=False)
    random_state: Any = None
    n_jobs: int | None = None
    device: str = "auto"

    streams: ClassVar[bool] = False  # whether `prepare` and `encode` take `ImageFiles`
    takes_sparse: ClassVar[bool] = False  # or sparse matrices
    prepare_extras: ClassVar[tuple[str, ...]] = ()  # those of a fit that go to `prepare`
    requires: ClassVar[dict[str, str]] = {}  # optional modules, each with how to install it
    rules: ClassVar[dict[str, Rule]] = {
        "n_estimators": whole(1, 1_000_000),
        "learning_rate": positive(),
        "n_jobs": one_of(None) | whole(1) | Rule("a negative one", lambda v: v in range(-999, 0)),
        "device": one_of("auto", "cpu", "cuda"),
    }

    @abstractmethod
    def prepare(self, task: Task[None], seed: int) -> Task[Learner]:
        """Set up the weak learner. The same arguments must give the same task."""

    @abstractmethod
    def encode(self, X: np.ndarray) -> np.ndarray:
        """New rows in the form that members read."""

    @abstractmethod
    def start(self, task: Task[Learner]) -> Any:
        """The state before round 1, such as the rows' weights."""

    @abstractmethod
    def boost(self, task: Task[Learner], state: Any, seed: int) -> Round:
        """Run one round, and update `state` in place."""

    def decline(self, problem: Problem) -> str | None:
        """Why this booster does not suit the problem, or None if it does."""
        if problem.streamed and problem.features > 3 * _LARGEST_UNSTREAMED**2:
            return f"it keeps images in memory, so their size must be {_LARGEST_UNSTREAMED} or less"
        return None

    def can_use_gpu(self) -> bool:
        return False

    def prefers_gpu(self, problem: Problem) -> bool:
        """Whether device="auto" takes a GPU for this problem, if there is one."""
        return self.can_use_gpu()

    def weigh_rows(self, task: Task[Learner], state: Any) -> Array | None:
        """The weight, on any scale, that the next round will give each row, or None if unknown."""
        return state if getattr(state, "shape", None) == task.y.shape else None

    def sum_scores(self, X: Any, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        """The scores of encoded rows after each of `rounds`. It may reuse one array."""
        scores, votes = np.zeros((len(X), len(self.classes_))), self.estimator_weights_
        for start, stop in pairwise([0, *rounds]):
            self.add_members(scores, self.estimators_[start:stop], votes[start:stop], X)
            yield scores

    def add_members(
        self, scores: np.ndarray, members: list[Any], votes: np.ndarray, X: Any
    ) -> None:
        for member, vote in zip(members, votes, strict=True):
            member.add_to(scores, X, vote)

    def decide(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """Decision values from the summed scores."""
        return scores / votes.sum()

    def probabilities(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        # Summed votes grow surer with every round, right or wrong. This scale leaves one round
        # as it is, and shrinks T equal rounds by the square root of T.
        return softmax(scores * (np.sqrt(np.square(votes).sum()) / votes.sum()), axis=1)

    def check_params(self) -> None:
        """Raise a ValueError naming the first parameter that is out of range."""
        for name, value in self.get_params(deep=False).items():
            if name in self.rules and not self.rules[name].allows(value):
                raise ValueError(f"{name} must be {self.rules[name].wanted}, not {value!r}.")

    @property
    def threads(self) -> int:
        cores, asked = joblib.cpu_count(), self.n_jobs or -1
        return min(asked, cores) if asked > 0 else max(1, cores + 1 + asked)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Fit to rows, images or a data frame `X`, with labels `y`.

        Rows with one value in `groups` stay on one side of every split that the fit makes.
        """
        deque(self.fit_rounds(X, y, sample_weight, groups=groups), maxlen=0)
        return self

    def fit_rounds(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        resume: bool = False,
        **extras: Any,
    ) -> Iterator[int]:
        """Fit, yielding the number of each round as it ends.

        A model pickled between rounds goes on with `resume=True` and the same data, and ends as
        it would have without the break. `extras` go to `start`, but for `prepare_extras`.
        """
        self.check_params()
        if resume and not hasattr(self, "_state"):
            raise ValueError("There is no unfinished fit to resume.")
        if not resume:
            self.estimators_: list[Member] = []
            self.history_: list[dict[str, Any]] = []
            self.stop_reason_: str | None = None
            random = check_random_state(self.random_state)
            self._seeds = random.randint(np.iinfo(np.int32).max, size=self.n_estimators).tolist()
        try:
            task = self._read_task(X, y, sample_weight, groups)
            options = {name: extras.pop(name) for name in self.prepare_extras if name in extras}
            task = self._task = self.prepare(task, self._seeds[0], **options)
            if not resume:
                self._state = self.start(task, **extras)
            while len(self.history_) < len(self._seeds) and not self.stop_reason_:
                done = len(self.history_)
                result = self.boost(task, self._state, self._seeds[done])
                self.estimators_.append(result.member)
                self.history_.append({"round": done + 1, "vote": result.vote, **result.record})
                self.stop_reason_ = result.last
                yield done + 1
        except NoBetterThanChance as reason:
            if not self.history_:
                raise
            self.stop_reason_ = str(reason)
        except RuntimeError as error:
            if type(error).__name__ != "OutOfMemoryError":  # torch's, which is slow to import
                raise
            advice = "Use device='cpu', fewer rows, or for networks a smaller batch_size."
            raise MemoryError(f"The GPU ran out of memory. {advice}") from error
        finally:
            self.__dict__.pop("_task", None)
        del self._state, self._seeds

    def row_weights(self) -> np.ndarray | None:
        """Between rounds of `fit_rounds`: each training row's share of the booster's weight."""
        if (given := self.weigh_rows(self._task, self._state)) is None:
            return None
        weights = self._task.for_all_rows(np.asarray(on_host(given), float))
        return weights / (weights.sum() or 1)

    @property
    def n_categories_(self) -> np.ndarray:
        return self.columns_.n_categories if self.columns_ else np.zeros(self.n_features_in_, int)

    @property
    def estimator_weights_(self) -> np.ndarray:
        return np.array([record["vote"] for record in self.history_])

    def predict(self, X: Any) -> np.ndarray:
        return self._labels(*self._last_stage(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.probabilities(*self._last_stage(X))

    def decision_function(self, X: Any) -> np.ndarray:
        """A value per class or, with two classes, the second's lead over the first."""
        return self._decisions(*self._last_stage(X))

    def staged_predict(self, X: Any, rounds: Rounds = None) -> Iterator[np.ndarray]:
        """Predictions after every round, or after each of `rounds`, which must rise."""
        return (self._labels(*stage) for stage in self._stages(X, rounds))

    def staged_predict_proba(self, X: Any, rounds: Rounds = None) -> Iterator[np.ndarray]:
        return (self.probabilities(*stage) for stage in self._stages(X, rounds))

    def staged_decision_function(self, X: Any, rounds: Rounds = None) -> Iterator[np.ndarray]:
        return (self._decisions(*stage) for stage in self._stages(X, rounds))

    def _stages(self, X: Any, rounds: Rounds) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        check_is_fitted(self)
        X, votes = self.encode(inputs.read_new_rows(self, X)), self.estimator_weights_
        rounds = range(1, len(votes) + 1) if rounds is None else rounds
        if any(a >= b for a, b in pairwise([0, *rounds, len(votes) + 1])):
            raise ValueError(f"rounds must rise, from 1 to the {len(votes)} that were fitted.")
        for done, scores in zip(rounds, self.sum_scores(X, rounds), strict=False):
            yield scores, votes[:done]

    def _last_stage(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        return next(self._stages(X, [len(self.history_)]))

    def _labels(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return self.classes_.take(scores.argmax(axis=1))

    def _decisions(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        values = self.decide(scores, votes)
        return values[:, 1] - values[:, 0] if len(self.classes_) == 2 else values

    def _read_task(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Task[Any]:
        streamed = isinstance(X, ImageFiles)
        if streamed:  # before the images are decoded, which they might not fit in memory for
            shape, n_classes = X.shape[1:], len(np.unique(y))
            self._accept(Problem(len(X), math.prod(shape), n_classes, shape, streamed))
        X, y = inputs.read_training_rows(self, X, y)
        check_classification_targets(y)
        weights = inputs.check_weights(sample_weight, len(y))
        groups, kept = inputs.check_groups(groups, len(y)), weights > 0
        if not kept.all():
            X, y, weights = X[kept], y[kept], weights[kept]
            groups = None if groups is None else groups[kept]
        self.classes_, y = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {self.classes_[0]}; boosting needs two.")
        if len(y) > MAX_ROWS or len(self.classes_) > MAX_CLASSES:
            raise ValueError(
                f"{len(y):,} rows in {len(self.classes_):,} classes is past the limit of "
                f"{MAX_ROWS:,} rows and {MAX_CLASSES:,} classes."
            )
        sizes = len(y), self.n_features_in_, len(self.classes_)
        self._accept(Problem(*sizes, self.image_shape_, streamed))
        return Task(
            X,
            y,
            weights / weights.sum(),
            n_classes=len(self.classes_),
            kept=kept,
            n_categories=self.n_categories_,
            splitter=Splitter(X, y, groups),
            learner=None,
        )

    def _accept(self, problem: Problem) -> None:
        if reason := self.decline(problem):
            raise ValueError(f"{type(self).__name__} declines this data: {reason}.")

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__(), _format=MODEL_FORMAT)
        state.pop("_task", None)
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return bool(getattr(self, "history_", None))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        tags.input_tags.sparse = self.takes_sparse
        return tags
