"""What all boosters on the tree engine share: the choice of a device."""

from typing import Any, ClassVar

import numpy as np

from boostzoo.base import Booster, Learner, Problem, Task
from boostzoo.runtime.hardware import Needs, check_triton, pick_device
from boostzoo.trees.devices import to_gpu
from boostzoo.trees.learner import TreeLearner

# A level of a tree costs a GPU a fixed fraction of a millisecond, in which a CPU sums many values.
WORTH_A_GPU = 5_000_000  # rows times features
# Upper bounds on a fit's memory, for each row and in all.
_BYTES_A_FEATURE, _BYTES_A_CLASS, _BYTES_OF_HISTOGRAMS = 12, 100, 2 << 30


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
        return Needs(_try_growing, memory=problem.rows * a_row + _BYTES_OF_HISTOGRAMS)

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

    def place(self, task: Task[Any]) -> Task[Any]:
        """The task with its rows on the device that the whole fit will use."""
        problem = Problem(len(task.X), task.X.shape[1], task.n_classes)
        self.device_ = self.pick_device(problem)
        return to_gpu(task) if self.device_ == "cuda" else task


def _try_growing() -> None:
    """Raise unless the GPU grows a small tree as the CPU does."""
    check_triton()
    import torch

    random = np.random.default_rng(0)
    codes = random.integers(0, 8, (200, 3), np.uint8)
    given = codes, random.integers(0, 3, 200), random.random(200)
    on_gpu = [torch.tensor(array, device="cuda") for array in given]
    codes = np.asfortranarray(codes)
    expected = TreeLearner(codes, 2, 1).fit_classes(*given[1:], seed=0)
    grown = TreeLearner(on_gpu[0], 2, 1).fit_classes(on_gpu[1], on_gpu[2], seed=0)
    if not np.array_equal(grown.predict(codes), expected.predict(codes)):
        raise RuntimeError("A trial tree grew otherwise than on the CPU.")
