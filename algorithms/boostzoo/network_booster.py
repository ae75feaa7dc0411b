"""What the network boosters share: their parameters, and setting up the weak learner."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

import numpy as np

from boostzoo.base import Booster, Problem, Task, parameters
from boostzoo.data.folds import Splitter
from boostzoo.nets import placement
from boostzoo.nets.choice import NetworkChoice
from boostzoo.nets.held_out import HeldOut
from boostzoo.nets.objective import Objective
from boostzoo.nets.recipe import Recipe
from boostzoo.nets.scaling import Scaler, input_shape
from boostzoo.rules import Rule, fraction, list_of, one_of, positive, whole
from boostzoo.runtime.hardware import Needs, pick_device

if TYPE_CHECKING:  # torch takes seconds to import, so it waits until a network is needed
    from boostzoo.nets.learner import NetworkLearner
    from boostzoo.nets.network import Network

NetworkTask: TypeAlias = "Task[NetworkLearner]"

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
    estimator : "auto", "mlp", "head", "cnn", "resnet56", "densenet-bc-12", "wide", the name of a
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
    early_stopping : keep each network as it was before its loss on the held-out rows rose.
    target_accuracy : stop once the ensemble has it on the held-out rows, or else the training rows.
    mixed_precision : train in half precision where the device has it; "auto" does on a GPU, and
        for long fits on a CPU.
    compile : use torch.compile; "auto" does for long fits on a GPU.
    n_devices : processes that share each batch, on a GPU each if there are GPUs.
    checkpoints : a folder. Fits resume from it by the epoch, and share equal networks through it.
    n_jobs : CPU threads; None or -1 for all cores.
    device : "cpu", "cuda", or "auto" for a GPU if one works and the fit is not tiny.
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
    early_stopping: bool = True
    target_accuracy: float | None = None
    mixed_precision: bool | str = "auto"
    compile: bool | str = "auto"
    n_devices: int = 1
    checkpoints: str | Path | None = None

    streams: ClassVar[bool] = True
    prepare_extras: ClassVar[tuple[str, ...]] = ("held_out", "on_epoch")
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
        "early_stopping": _SWITCH,
        "target_accuracy": one_of(None) | positive(1),
        "mixed_precision": one_of("auto") | _SWITCH,
        "compile": one_of("auto") | _SWITCH,
        "n_devices": whole(1, 64),
        "checkpoints": one_of(None) | _PATH,
    }

    @property
    def choice(self) -> NetworkChoice:
        return NetworkChoice(self.estimator, self.pretrained, self.fine_tune)

    @property
    def recipe(self) -> Recipe:
        return Recipe(**{setting.name: getattr(self, setting.name) for setting in fields(Recipe)})

    @property
    def passes_a_round(self) -> float:
        """Over the rows, for each epoch, by all the networks of one round together."""
        return 1 - self.validation_fraction

    @property
    def mean_(self) -> np.ndarray:
        return self.scaler_.mean

    @property
    def scale_(self) -> np.ndarray:
        return self.scaler_.scale

    def check_params(self) -> None:
        super().check_params()
        self.choice.check()

    def can_use_gpu(self) -> bool:
        return True

    def prefers_gpu(self, problem: Problem) -> bool:
        shape, choice = input_shape(problem.features, problem.image_shape), self.choice
        a_row = sum(choice.multiplications(round_, shape) for round_ in range(self.n_estimators))
        return self.n_devices > 1 or self.epochs * problem.rows * a_row >= placement.WORTH_A_GPU

    def gpu_needs(self, problem: Problem) -> Needs:
        return placement.GPU_NEEDS

    def pick_device(self, problem: Problem) -> str:
        if self.device == "auto" and not self.prefers_gpu(problem):
            return "cpu"
        return pick_device(self.device, self.gpu_needs(problem))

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
        self, X: Any, y: Any, sample_weight: Any = None, *, resume: bool = False, **extras: Any
    ) -> Iterator[int]:
        """Among the extras, `held_out` and `on_epoch` are those of `prepare`."""
        if not resume:
            self.seconds_saved_ = 0.0  # by checkpoints, less the time spent waiting for them
            self.checkpoint_files_: list[Path] = []
        for done in super().fit_rounds(X, y, sample_weight, resume=resume, **extras):
            if self.target_accuracy and self._accuracy(self._task) >= self.target_accuracy:
                self.stop_reason_ = "the ensemble reached its target accuracy"
            yield done

    def prepare(
        self,
        task: Task[None],
        seed: int,
        held_out: Any = None,
        on_epoch: Callable[[list[float]], None] | None = None,
    ) -> NetworkTask:
        """`on_epoch` is given the loss of each epoch so far of the network in training."""
        from boostzoo.nets.learner import NetworkLearner

        if held_out is None:
            out = task.splitter.hold_out(self.validation_fraction, seed)
        else:
            out = self._check_held_out(np.asarray(held_out), task)
        self.trained_on_ = task.kept.copy()
        self.trained_on_[task.kept] = ~out
        shape = input_shape(self.n_features_in_, self.image_shape_)
        self.scaler_ = Scaler.fit(task.X, shape, task.n_categories)
        encoded = self.encode(task.X)
        X, y, weights = encoded[~out], task.y[~out], task.weights[~out]

        problem = Problem(len(task.y), self.n_features_in_, task.n_classes, self.image_shape_)
        self.device_ = self.pick_device(problem)
        steps = self.n_estimators * self.epochs * self.recipe.batches(len(y))[0]
        held_out_rows = encoded[out], task.y[out], task.weights[out]
        learner = NetworkLearner(
            X=X,
            n_classes=task.n_classes,
            held_out=held_out_rows,
            stopping_rows=HeldOut.sample(*held_out_rows) if self.early_stopping else None,
            pixel_moments=self.scaler_.pixel_moments(task.X),
            choice=self.choice,
            recipe=self.recipe,
            device=self.device_,
            threads=self.threads,
            compile=placement.should_compile(self.compile, self.device_, steps),
            checkpoints=Path(self.checkpoints) if self.checkpoints else None,
            on_epoch=on_epoch or (lambda _: None),
        )
        return task.replace(
            X=X,
            y=y,
            weights=weights / weights.sum(),
            kept=self.trained_on_,
            splitter=Splitter(X, y, task.splitter.groups[~out]),
            learner=learner,
        )

    def encode(self, X: Any) -> Any:
        return self.scaler_.transform(X)

    def train(
        self, task: NetworkTask, weights: np.ndarray, seed: int, margins: np.ndarray | None = None
    ) -> "Network":
        """This round's network, trained with `weights` on the rows' losses.

        `margins` weighs, by class, the mean log probability that the other classes' rows give it.
        """
        objective = Objective.weighted(task.y, weights)
        if margins is not None:
            objective = objective.with_margins(margins, task.weights)
        return self.train_with(task.learner, objective, seed)

    def train_with(self, learner: "NetworkLearner", objective: Objective, seed: int) -> "Network":
        """A network of this round's kind, for any rows and targets."""
        from boostzoo.nets.network import Network

        started = time.perf_counter()
        trained = learner.fit(len(self.history_), objective, seed)
        self.seconds_saved_ += trained.seconds - (time.perf_counter() - started)
        if trained.checkpoint:
            self.checkpoint_files_.append(trained.checkpoint)
        return Network(
            trained.module,
            trained.losses,
            mirror=self.predict_mirrored,
            device=self.device_,
            threads=self.threads,
            kept_epoch=trained.kept_epoch,
        )

    def probabilities(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return scores / votes.sum()

    def _check_held_out(self, held_out: np.ndarray, task: Task[None]) -> np.ndarray:
        """The caller's mask, for the task's rows."""
        y, kept = task.y, task.kept
        if held_out.dtype != bool or held_out.shape != kept.shape:
            raise ValueError(f"held_out must be true or false for each of the {len(kept)} rows.")
        if len(lost := self.classes_[np.setdiff1d(y, y[~held_out[kept]])]):
            raise ValueError(f"held_out leaves no row of class {lost[0]} to train on.")
        return held_out[kept]

    def _accuracy(self, task: NetworkTask) -> float:
        X, y, weights = measuring_rows(task)
        right = 0.0
        for start in range(0, len(y), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            scores = next(self.sum_scores(X[rows], [len(self.history_)]))
            right += weights[rows] @ (scores.argmax(axis=1) == y[rows])
        return round(right / weights.sum(), 12)


def balanced_weights(task: NetworkTask) -> np.ndarray:
    """The rows' weights, rescaled so that every class has the same total."""
    return task.weights / (np.bincount(task.y, task.weights)[task.y] * task.n_classes)


def measuring_rows(task: NetworkTask, held_out: bool = True) -> tuple[Any, np.ndarray, np.ndarray]:
    """X, y and weights of the held-out rows, if wanted and there are any, or the training rows."""
    if held_out and len(task.learner.held_out[1]):
        return task.learner.held_out
    return task.X, task.y, task.weights
