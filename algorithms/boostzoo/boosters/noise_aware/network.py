"""The network expert: two small hidden layers, trained for every fold at once."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from boostzoo.boosters.noise_aware.basis import Basis
from boostzoo.boosters.noise_aware.lesson import Lesson, label_gradient
from boostzoo.noise.likelihood import probabilities
from boostzoo.runtime.compiled import kernel

_RAMPS = 4
_UNITS = 64
_RATE, _DECAY = 0.015, 0.1  # of AdamW
_PRUNING = 0.3  # at 1,000 rows: how hard each input's weights are pulled to zero together
_AVERAGING = 0.97  # the weights that predict are a running mean
_STEPS_A_CHECK, _MOST_CHECKS, _PATIENCE = 20, 60, 4
_ROWS_A_CHECK = 8  # a tiny table is learned sooner
_BATCH = 128

Layer = tuple[np.ndarray, np.ndarray]  # weights (models, outputs, inputs) and biases


@dataclass(frozen=True)
class Network:
    basis: Basis
    layers: list[Layer]

    @classmethod
    def fit(cls, lesson: Lesson, seed: int) -> "Network":
        random, folds, n_rows = np.random.default_rng(seed), lesson.folds, len(lesson.X)
        basis = lesson.fit_basis(_RAMPS)
        rows = np.ascontiguousarray(basis.transform(lesson.X))
        adam = _Adam(folds.n_models, [rows.shape[1], _UNITS, _UNITS, len(folds.prior)])
        for weights, _ in adam.layers[:-1]:
            weights[:] = random.normal(0, weights.shape[2] ** -0.5, weights.shape)
        adam.layers[-1][1][:] = folds.prior[:, None]

        batch = min(_BATCH, max(32, n_rows // 12))
        n_steps = max(_STEPS_A_CHECK, n_rows // (2 * batch))
        seen = folds.seen_by_each()
        unseen = [folds.unseen_by(model) for model in range(folds.n_models - 1)]
        held_out, support = np.zeros_like(lesson.support), lesson.support.T.copy()
        shares = (folds.labels.weights / batch).astype(np.float32)
        best, least, best_check = adam.averaged(), np.inf, 0
        for check in range(min(_MOST_CHECKS, 1 + n_rows // _ROWS_A_CHECK)):
            drawn = np.array([np.resize(random.permutation(own), (n_steps, batch)) for own in seen])
            for chosen in drawn.transpose(1, 0, 2):
                outputs = _forward(adam.layers, rows[chosen].transpose(0, 2, 1))
                errors = label_gradient(
                    probabilities(outputs.pop()), support[chosen].transpose(0, 2, 1)
                )
                _backward(adam.layers, outputs, errors * shares[chosen][:, None], adam.gradients)
                adam.step(pruning=_PRUNING / np.sqrt(n_rows / 1000))

            layers = adam.averaged()
            for model, own in enumerate(unseen):
                held_out[:, own] = _forward(_of(layers, model), rows[own].T)[-1]
            if (loss := lesson.loss(held_out)) < least * (1 - 4e-4):
                best, least, best_check = layers, loss, check
            elif check - best_check >= _PATIENCE:
                break
        return cls(basis, best)

    def scores(self, columns: np.ndarray, models: np.ndarray) -> np.ndarray:
        return _forward(_of(self.layers, models), columns)[-1]


def _of(layers: list[Layer], models: np.ndarray | int) -> list[Layer]:
    return [(weights[models], biases[models]) for weights, biases in layers]


def _forward(layers: list[Layer], inputs: np.ndarray) -> list[np.ndarray]:
    """The inputs, each hidden layer's outputs, and the scores. Rows are on the last axis."""
    outputs = [inputs]
    for number, (weights, biases) in enumerate(layers, start=1):
        output = weights @ outputs[-1]
        output += biases
        outputs.append(np.maximum(output, 0, out=output) if number < len(layers) else output)
    return outputs


def _backward(
    layers: list[Layer], inputs: list[np.ndarray], errors: np.ndarray, gradients: list[Layer]
) -> None:
    ones = np.ones((errors.shape[2], 1), np.float32)
    for number in reversed(range(len(layers))):
        np.matmul(errors, inputs[number].transpose(0, 2, 1), out=gradients[number][0])
        np.matmul(errors, ones, out=gradients[number][1])
        if number:
            errors = layers[number][0].transpose(0, 2, 1) @ errors
            errors *= inputs[number] > 0


class _Adam:
    """All the layers' weights in one array, so that a step is one pass."""

    def __init__(self, n_models: int, sizes: list[int]) -> None:
        self.shapes = [(n_models, out, n) for into, out in pairwise(sizes) for n in (into, 1)]
        self.ends = np.cumsum([np.prod(shape) for shape in self.shapes])
        self.state = np.zeros((5, self.ends[-1]), np.float32)  # in the order of `_step`
        self.layers, self.gradients = self._split(self.state[0]), self._split(self.state[1])
        self.steps = 0

    def step(self, pruning: float) -> None:
        self.steps += 1
        rate = _RATE * np.sqrt(1 - 0.99**self.steps) / (1 - 0.9**self.steps)
        memory = min(_AVERAGING, (self.steps - 1) / (self.steps + 3))
        _step(self.state, np.float32(rate), np.float32(1 - _RATE * _DECAY), np.float32(memory))
        first = self.layers[0][0]
        norms = np.sqrt(np.einsum("foi,foi->fi", first, first) + 1e-9)
        first *= np.maximum(1e-3, 1 - np.float32(_RATE * pruning) / norms)[:, None]

    def averaged(self) -> list[Layer]:
        return self._split(self.state[4].copy())

    def _split(self, flat: np.ndarray) -> list[Layer]:
        parts = list(map(np.reshape, np.split(flat, self.ends[:-1]), self.shapes))
        return list(zip(parts[::2], parts[1::2], strict=True))


@kernel(fastmath=True)
def _step(state: np.ndarray, rate: float, kept: float, memory: float) -> None:
    weights, gradient, mean, square, averaged = state[0], state[1], state[2], state[3], state[4]
    tiny = np.float32(1e-20)  # keeps idle weights clear of the slow numbers near zero
    for i in range(len(weights)):
        mean[i] += np.float32(0.1) * (gradient[i] - mean[i]) + tiny
        square[i] += np.float32(0.01) * (gradient[i] * gradient[i] - square[i]) + tiny
        weights[i] = kept * weights[i] + rate * mean[i] / (np.sqrt(square[i]) + np.float32(1e-8))
        averaged[i] = weights[i] + memory * (averaged[i] - weights[i])
