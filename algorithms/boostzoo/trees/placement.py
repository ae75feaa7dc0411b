"""What all boosters on the tree engine share: the choice of a device."""

from typing import Any, ClassVar

import numpy as np

from boostzoo.base import Booster, Learner, Problem, Task
from boostzoo.runtime.hardware import Needs, check_triton, pick_device
from boostzoo.trees.backend import Backend
from boostzoo.trees.codes import CODE, MAX_BINS, SparseCodes
from boostzoo.trees.cpu.backend import CpuBackend
from boostzoo.trees.learner import TreeLearner

# A level of a tree costs a GPU a fixed fraction of a millisecond, in which a CPU sums many values.
WORTH_A_GPU = 5_000_000  # rows times features
# Upper bounds on a fit's memory, for each row and in all.
_BYTES_A_FEATURE, _BYTES_A_CLASS, _WORKING_BYTES = 12, 100, 2 << 30


class OnTrees(Booster[Learner]):
    """A class whose round takes torch tensors as well as numpy arrays sets `takes_tensors`."""

    takes_tensors: ClassVar[bool] = False

    def can_use_gpu(self) -> bool:
        # Not inherited: a subclass may have changed the round.
        return vars(type(self)).get("takes_tensors", False) and not getattr(self, "estimator", None)

    def prefers_gpu(self, problem: Problem) -> bool:
        return self.can_use_gpu() and problem.rows * problem.features >= WORTH_A_GPU

    def gpu_needs(self, problem: Problem) -> Needs:
        a_row = _BYTES_A_FEATURE * problem.features + _BYTES_A_CLASS * problem.classes
        a_histogram = problem.features * (MAX_BINS + 2) * problem.classes * 8
        return Needs(_try_growing, memory=problem.rows * a_row + a_histogram + _WORKING_BYTES)

    def pick_device(self, problem: Problem) -> str:
        if self.device == "auto" and not self.prefers_gpu(problem):
            return "cpu"
        device = pick_device(self.device, self.gpu_needs(problem))
        if device == "cuda":
            check_triton()
        return device

    def check_params(self) -> None:
        super().check_params()
        if self.device == "cuda" and not self.can_use_gpu():
            raise ValueError(
                "device must be 'auto' or 'cpu': this booster or estimator has no GPU code."
            )

    def choose_backend(self, task: Task[Any]) -> Backend:
        """The back end that the whole fit will use."""
        if isinstance(task.X, SparseCodes) and self.device == "cuda":
            raise ValueError("device must be 'auto' or 'cpu': a GPU takes no sparse matrix.")
        problem = Problem(task.X.shape[0], task.X.shape[1], task.n_classes)
        self.device_ = "cpu" if isinstance(task.X, SparseCodes) else self.pick_device(problem)
        return _cuda_backend() if self.device_ == "cuda" else CpuBackend(self.threads)


def _cuda_backend() -> Backend:
    from boostzoo.trees.cuda.backend import CudaBackend

    return CudaBackend()


def _try_growing() -> None:
    """Raise unless the GPU grows a small tree as the CPU does."""
    check_triton()
    random = np.random.default_rng(0)
    codes, n_categories = random.integers(0, 8, (200, 3), CODE), np.array([0, 0, 7])
    y, weights = random.integers(0, 3, 200), random.random(200)

    def grow(backend: Backend) -> np.ndarray:
        learner = TreeLearner(backend, backend.put(codes), n_categories, max_depth=2)
        return learner.fit_classes(backend.put(y), backend.put(weights), seed=0).predict(codes)

    if not np.array_equal(grow(_cuda_backend()), grow(CpuBackend(1))):
        raise RuntimeError("A trial tree grew otherwise than on the CPU.")
