"""What the network boosters share: parameters, standardising, held-out rows, and training."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

import numpy as np
from sklearn.preprocessing import StandardScaler

from boostzoo.base import Booster, Problem, Task, parameters
from boostzoo.data.folds import Splitter
from boostzoo.data.images import ImageFiles
from boostzoo.rules import Rule, fraction, list_of, one_of, positive, whole

if TYPE_CHECKING:  # torch takes seconds to import, so it waits until a network is needed
    from boostzoo.nets.layers import Factory
    from boostzoo.nets.learner import NetworkLearner
    from boostzoo.nets.network import Network
    from boostzoo.nets.recipe import Recipe

NetworkTask: TypeAlias = "Task[NetworkLearner]"

_LARGEST_FOR_CNN = 64  # pixels a side
_WORTH_COMPILING = 50_000  # steps; compiling takes a minute, and saves a fraction of each step
_ROWS_AT_ONCE = 10_000
_SWITCH = one_of(False, True)
_PATH = Rule("a path or name", lambda v: isinstance(v, str | Path))
_NETWORK = Rule("a network's name", lambda v: isinstance(v, str)) | Rule(
    "a function (input_shape, n_classes) -> nn.Module",
    lambda v: callable(v) and (isinstance(v, type) or not hasattr(v, "state_dict")),
)


@parameters
class NetworkBooster(Booster["NetworkLearner"]):
    """A booster of neural networks, which predicts their probabilities' mean, weighted by vote.

    Parameters
    ----------
    n_estimators : the most networks.
    estimator : "auto", "mlp", "cnn", "resnet56", "densenet-bc-12", "wide", the name of a
        torchvision classifier, "timm/NAME", a function from the shape of one input and the number
        of classes to an `nn.Module`, its "module:function", or a list of these, used in turn.
    pretrained : the first round's network, or a list for the first rounds:
        "torchvision/NAME.WEIGHTS", "timm/NAME.TAG", or a file with a state_dict for `estimator`.
    fine_tune : train a pretrained network further, at a tenth of the rate.
    epochs, batch_size, learning_rate, weight_decay : of SGD with momentum 0.9, for each network.
    schedule : "one-cycle", "constant", or the epochs after which the rate falls tenfold.
    label_smoothing : the share of each label that is spread over all classes.
    shift, mirror, cutout : move images up to `shift` pixels, mirror half, and blank a square.
    crop : the least share of an image file's area that a random crop takes; 1 for the centre.
    predict_mirrored : average each image's prediction with its mirror image's.
    validation_fraction : of each class, held out from training.
    target_accuracy : stop once the ensemble has it on the held-out rows, or else the training rows.
    compile : use torch.compile; "auto" does for long fits on a GPU.
    n_devices : processes that share each batch, on a GPU each if there are GPUs.
    checkpoints : a folder. Fits resume from it by the epoch, and share equal networks through it.
    n_jobs : CPU threads; None or -1 for all cores.
    device : "cpu", "cuda", or "auto" for the GPU if there is one.
    """

    n_estimators: int = field(default=4, kw_only=False)
    estimator: Any = "auto"
    pretrained: Any = None
    fine_tune: bool = True
    epochs: int = 20
    batch_size: int = 128
    learning_rate: float = 0.1
    schedule: str | Sequence[int] = "one-cycle"
    weight_decay: float = 1e-4
    label_smoothing: float = 0.0
    shift: int = 0
    mirror: bool = False
    cutout: int = 0
    crop: float = 1.0
    predict_mirrored: bool = False
    validation_fraction: float = 0.1
    target_accuracy: float | None = None
    compile: bool | str = "auto"
    n_devices: int = 1
    checkpoints: str | Path | None = None

    streams: ClassVar[bool] = True
    rules: ClassVar[dict[str, Rule]] = Booster.rules | {
        "estimator": _NETWORK | list_of(_NETWORK),
        "pretrained": one_of(None) | _PATH | list_of(_PATH),
        "fine_tune": _SWITCH,
        "epochs": whole(1),
        "batch_size": whole(1),
        "schedule": one_of("one-cycle", "constant") | list_of(whole(1)),
        "weight_decay": fraction(),
        "label_smoothing": fraction(),
        "shift": whole(0),
        "mirror": _SWITCH,
        "cutout": whole(0),
        "crop": positive(1),
        "predict_mirrored": _SWITCH,
        "validation_fraction": fraction(),
        "target_accuracy": one_of(None) | positive(1),
        "compile": one_of("auto") | _SWITCH,
        "n_devices": whole(1, 64),
        "checkpoints": one_of(None) | _PATH,
    }

    def check_params(self) -> None:
        super().check_params()
        if self.pretrained or self.estimator not in ("auto", "mlp", "cnn"):
            from boostzoo.nets import model_zoos, networks

            for choice in _listed(self.estimator):
                networks.factory("mlp" if choice == "auto" else choice)
            for source in _listed(self.pretrained):
                model_zoos.check_pretrained(str(source))

    def can_use_gpu(self) -> bool:
        return True

    def decline(self, problem: Problem) -> str | None:
        if not problem.image_shape and (
            self.shift or self.mirror or self.cutout or self.predict_mirrored
        ):
            return "shift, mirror and cutout need images: (rows, channels, height, width)"
        if self.crop < 1 and not problem.streamed:
            return "crop needs image files; for images in memory, use shift"
        return None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, held_out: Any = None, *, groups: Any = None
    ) -> Self:
        """`held_out` marks the rows to hold out, in place of `validation_fraction`."""
        deque(self.fit_rounds(X, y, sample_weight, groups=groups, held_out=held_out), maxlen=0)
        return self

    def fit_rounds(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        resume: bool = False,
        held_out: Any = None,
        on_epoch: Callable[[list[float]], None] | None = None,
        **extras: Any,
    ) -> Iterator[int]:
        """`on_epoch` is given the loss of each epoch so far of the network in training."""
        self._given: tuple[Any, Any] = held_out, on_epoch or (lambda _: None)
        if not resume:
            self.seconds_saved_ = 0.0  # by checkpoints, less the time spent waiting for them
            self.checkpoint_files_: list[Path] = []
        try:
            for done in super().fit_rounds(X, y, sample_weight, resume=resume, **extras):
                if self.target_accuracy and self._accuracy(self._task) >= self.target_accuracy:
                    self.stop_reason_ = "the ensemble reached its target accuracy"
                yield done
        finally:
            del self._given

    def prepare(self, task: Task[None], seed: int) -> NetworkTask:
        from boostzoo.nets.devices import pick_device
        from boostzoo.nets.learner import NetworkLearner

        self.device_, recipe, n_classes = (
            pick_device(self.device),
            self._recipe(),
            len(self.classes_),
        )
        X, y, weights, kept = task.X, task.y, task.weights, task.kept
        out, scaling = self._hold_out(task, seed), self._fit_scaler(X)
        X = self.encode(X)
        held_out = X[out], y[out], weights[out]
        X, y, weights, kept = X[~out], y[~out], weights[~out], kept.copy()
        kept[np.flatnonzero(kept)[out]] = False
        self.trained_on_ = kept
        long = self.n_estimators * self.epochs * recipe.batches(len(y))[0] >= _WORTH_COMPILING
        compiled = long and self.device_ == "cuda" if self.compile == "auto" else bool(self.compile)
        folder = Path(self.checkpoints) if self.checkpoints else None
        learner = NetworkLearner(
            X, n_classes, held_out, scaling, recipe, self.device_, self.threads, compiled, folder
        )
        splitter = Splitter(X, y, task.splitter.groups[~out])
        return task.replace(
            X=X, y=y, weights=weights / weights.sum(), kept=kept, splitter=splitter, learner=learner
        )

    def encode(self, X: Any) -> Any:
        """Standardise each column, or each channel of images. A missing value becomes the mean."""
        if isinstance(X, ImageFiles):
            if not self.streamed_:
                return self.encode(np.asarray(X))
            return X  # each batch is standardised as it is read
        by_channel = self._by_channel(X)
        scaled = np.empty(by_channel.shape, np.float32)
        np.subtract(by_channel, self.mean_[:, None], out=scaled)
        scaled /= self.scale_[:, None]
        if X.dtype.kind == "f":
            scaled[np.isnan(scaled)] = 0
        return scaled.reshape(len(X), *self._input_shape())

    def train(
        self, task: NetworkTask, weights: np.ndarray, seed: int, rivals: np.ndarray | None = None
    ) -> "Network":
        """This round's network, trained with `weights` on the rows' losses.

        `rivals` weighs, by class, the mean log probability that the other classes' rows give it.
        """
        from boostzoo.nets.losses import Objective
        from boostzoo.nets.network import Network

        parts = [weights / weights.mean()]
        if rivals is not None:
            parts += [task.weights * len(task.y), rivals / (1 - np.bincount(task.y, task.weights))]
        objective = Objective(task.y, *(part.astype(np.float32) for part in parts))
        done, learner, told = len(self.history_), task.learner, self._given[1]
        factory, started = self._factory(done, task.X.shape[1:]), time.perf_counter()
        if done >= len(_listed(self.pretrained)):
            trained = learner.train(factory, objective, seed, told)
        else:
            module = learner.load(str(_listed(self.pretrained)[done]), factory, seed)
            tune = self.fine_tune
            trained = (
                learner.fine_tune(module, objective, seed, told)
                if tune
                else learner.as_it_is(module)
            )
        self.checkpoint_files_ += filter(None, [trained.checkpoint])
        self.seconds_saved_ += trained.seconds - (time.perf_counter() - started)
        return Network(
            trained.module, trained.losses, self.predict_mirrored, self.device_, self.threads
        )

    def probabilities(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return scores / votes.sum()

    def estimate_seconds(self, problem: Problem) -> float:
        """Roughly how long a fit would take here, from a few steps of each of its networks."""
        from boostzoo.nets.devices import pick_device
        from boostzoo.nets.learner import seconds_a_row

        shape, choices = problem.image_shape or (problem.features,), len(_listed(self.estimator))
        how = shape, problem.classes, self._recipe(), pick_device(self.device), self.threads
        each = [seconds_a_row(self._factory(turn, shape), *how) for turn in range(choices)]
        untrained = 0 if self.fine_tune else len(_listed(self.pretrained))
        rows = self.epochs * problem.rows * (1 - self.validation_fraction)
        return rows * sum(each[done % choices] for done in range(untrained, self.n_estimators))

    def _factory(self, done: int, shape: tuple[int, ...]) -> "Factory":
        from boostzoo.nets.networks import factory

        choices = _listed(self.estimator)
        if (choice := choices[done % len(choices)]) == "auto":
            large = len(shape) == 3 and shape[0] in (1, 3) and min(shape[1:]) > _LARGEST_FOR_CNN
            choice = "resnet18" if large else "cnn" if len(shape) == 3 else "mlp"
        return factory(choice)

    def _recipe(self) -> "Recipe":
        from boostzoo.nets.recipe import Recipe

        return Recipe(**{name: getattr(self, name) for name in Recipe.__dataclass_fields__})

    def _hold_out(self, task: Task[None], seed: int) -> np.ndarray:
        y, kept = task.y, task.kept
        if self._given[0] is None:
            return task.splitter.hold_out(self.validation_fraction, seed)
        out = np.asarray(self._given[0])
        if out.dtype != bool or out.shape != kept.shape:
            raise ValueError(f"held_out must be true or false for each of the {len(kept)} rows.")
        if len(lost := np.setdiff1d(y, y[~out[kept]])):
            raise ValueError(
                f"held_out leaves no row of class {self.classes_[lost[0]]} to train on."
            )
        return out[kept]

    def _fit_scaler(self, X: Any) -> tuple[list[float], list[float]]:
        """Set `mean_` and `scale_`, and return them for pixels that run from 0 to 1."""
        from boostzoo.nets.feeds import MEAN, SCALE

        self.streamed_ = isinstance(X, ImageFiles)
        if self.streamed_:
            self.mean_, self.scale_ = 255 * np.array(MEAN), 255 * np.array(SCALE)
        else:
            scaler = StandardScaler()
            for part in np.array_split(self._by_channel(X), min(len(X), X.size // 4_000_000 + 1)):
                values = part.swapaxes(1, 2).reshape(-1, part.shape[1]).astype(float)
                with np.errstate(invalid="ignore"):  # an empty column has no mean
                    scaler.partial_fit(values)
            self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        white = 255 if X.dtype == np.uint8 or np.nanmax(X, initial=0) > 1 else 1
        return (self.mean_ / white).tolist(), (self.scale_ / white).tolist()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_given"}

    def _accuracy(self, task: NetworkTask) -> float:
        X, y, weights = measuring_rows(task)
        right = 0.0
        for start in range(0, len(y), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            scores = next(self.sum_scores(X[rows], [len(self.history_)]))
            right += weights[rows] @ (scores.argmax(axis=1) == y[rows])
        return round(right / weights.sum(), 12)

    def _input_shape(self) -> tuple[int, ...]:
        shape = self.image_shape_ or (self.n_features_in_,)
        return (1, *shape) if len(shape) == 2 else shape

    def _by_channel(self, X: np.ndarray) -> np.ndarray:
        return X.reshape(len(X), self._input_shape()[0], -1)


def balanced_weights(task: NetworkTask) -> np.ndarray:
    """The rows' weights, rescaled so that every class has the same total."""
    return task.weights / (np.bincount(task.y, task.weights)[task.y] * task.n_classes)


def measuring_rows(task: NetworkTask, held_out: bool = True) -> tuple[Any, np.ndarray, np.ndarray]:
    """X, y and weights of the held-out rows, if wanted and there are any, or the training rows."""
    if held_out and len(task.learner.held_out[1]):
        return task.learner.held_out
    return task.X, task.y, task.weights


def _listed(given: Any) -> Sequence[Any]:
    return given if isinstance(given, list | tuple) else [] if given is None else [given]
