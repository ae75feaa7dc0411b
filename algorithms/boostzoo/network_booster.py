"""What the network boosters share: parameters, standardising, held-out rows, and training."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.preprocessing import StandardScaler

from boostzoo.base import Booster, Task
from boostzoo.rules import Rule, fraction, one_of, whole

if TYPE_CHECKING:  # torch takes seconds to import, so it waits until a network is needed
    from boostzoo.nets.trainer import Network, Trainer


@dataclass(frozen=True)
class NetworkLearner:
    """The trainer, which holds the task's rows, and the rows held out from it."""

    trainer: "Trainer"
    held_out: tuple[np.ndarray, np.ndarray, np.ndarray]  # X, y and weights


NetworkTask = Task[NetworkLearner]
_NETWORK = one_of("auto", "mlp", "cnn") | Rule(
    "a function (input_shape, n_classes) -> nn.Module",
    lambda v: callable(v) and (isinstance(v, type) or not hasattr(v, "state_dict")),
)


class NetworkBooster(Booster[NetworkLearner]):
    """A booster of neural networks, which predicts their probabilities' mean, weighted by vote.

    Parameters
    ----------
    n_estimators : the most networks.
    estimator : "mlp", "cnn", "auto" (the cnn for images), a function from the shape of one input
        and the number of classes to an `nn.Module`, or a list of these, used in turn.
    epochs, batch_size, learning_rate, weight_decay : of SGD with momentum 0.9, for each network.
    shift, mirror : augment images by moving them up to `shift` pixels, and by mirroring half.
    validation_fraction : of each class, held out from training.
    n_jobs : CPU threads; None or -1 for all cores.
    device : "cpu", "cuda", or "auto" for the GPU if there is one.
    """

    rules: ClassVar[dict[str, Rule]] = Booster.rules | {
        "estimator": _NETWORK
        | Rule(
            "a list of these",
            lambda v: isinstance(v, list | tuple) and len(v) > 0 and all(map(_NETWORK.allows, v)),
        ),
        "epochs": whole(1),
        "batch_size": whole(1),
        "weight_decay": fraction(),
        "shift": whole(0),
        "mirror": one_of(False, True),
        "validation_fraction": fraction(),
    }

    def __init__(
        self,
        n_estimators: int = 4,
        *,
        estimator: Any = "auto",
        epochs: int = 20,
        batch_size: int = 128,
        learning_rate: float = 0.1,
        weight_decay: float = 1e-4,
        shift: int = 0,
        mirror: bool = False,
        validation_fraction: float = 0.1,
        random_state: Any = None,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.n_estimators = n_estimators
        self.estimator = estimator
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.shift = shift
        self.mirror = mirror
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device

    def prepare(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, kept: np.ndarray, seed: int
    ) -> NetworkTask:
        from boostzoo.nets.trainer import Recipe, Trainer

        self.scaler_, by_channel = StandardScaler(), self._by_channel(X)
        for part in np.array_split(by_channel, min(len(X), X.size // 4_000_000 + 1)):
            values = part.swapaxes(1, 2).reshape(-1, part.shape[1]).astype(float)
            with np.errstate(invalid="ignore"):  # an empty column has no mean
                self.scaler_.partial_fit(values)
        X = self.encode(X)

        out = _hold_out(y, self.validation_fraction, seed)
        held_out = X[out], y[out], weights[out]
        X, y, weights, kept = X[~out], y[~out], weights[~out], kept.copy()
        kept[np.flatnonzero(kept)[out]] = False
        recipe = Recipe(**{name: getattr(self, name) for name in Recipe.__dataclass_fields__})
        trainer = Trainer(X, y, len(self.classes_), recipe, self.device, self.threads)
        self.device_ = trainer.device
        learner = NetworkLearner(trainer, held_out)
        return Task(X, y, weights / weights.sum(), len(self.classes_), kept, learner)

    def encode(self, X: np.ndarray) -> np.ndarray:
        """Standardise each column, or each channel of images. A missing value becomes the mean."""
        by_channel = self._by_channel(X)
        scaled = np.empty(by_channel.shape, np.float32)
        np.subtract(by_channel, self.scaler_.mean_[:, None], out=scaled)
        scaled /= self.scaler_.scale_[:, None]
        scaled[np.isnan(scaled)] = 0
        return scaled.reshape(len(X), *self._input_shape())

    def train(self, task: NetworkTask, weights: np.ndarray, seed: int) -> "Network":
        """This round's network, trained with `weights` on the rows' losses."""
        from boostzoo.nets.networks import NETWORKS

        choices = self.estimator if isinstance(self.estimator, list | tuple) else [self.estimator]
        choice = choices[len(self.history_) % len(choices)]
        if choice == "auto":
            choice = "cnn" if task.X.ndim == 4 else "mlp"
        factory = NETWORKS[choice] if isinstance(choice, str) else choice
        return task.learner.trainer.train(factory, weights, seed)

    def probabilities(self, scores: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return scores / votes.sum()

    def _input_shape(self) -> tuple[int, ...]:
        shape = self.image_shape_ or (self.n_features_in_,)
        return (1, *shape) if len(shape) == 2 else shape

    def _by_channel(self, X: np.ndarray) -> np.ndarray:
        return X.reshape(len(X), self._input_shape()[0], -1)


def balanced_weights(task: NetworkTask) -> np.ndarray:
    """The rows' weights, rescaled so that every class has the same total."""
    return task.weights / (np.bincount(task.y, task.weights)[task.y] * task.n_classes)


def _hold_out(y: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A mask of `share` of each class, rounded down so that a rare class keeps all its rows."""
    random, out = np.random.default_rng(seed), np.zeros(len(y), bool)
    for label in range(y.max() + 1):
        rows = np.flatnonzero(y == label)
        out[random.choice(rows, int(share * len(rows)), replace=False)] = True
    return out
