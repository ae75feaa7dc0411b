"""What all boosters on the tree engine share: the choice of a device."""

from importlib.util import find_spec
from typing import Any, ClassVar

from boostzoo.base import Booster, Learner, Problem, Task
from boostzoo.runtime.hardware import count_gpus
from boostzoo.trees.devices import to_gpu

# A level of a tree costs a GPU a fixed fraction of a millisecond, in which a CPU sums many values.
_WORTH_A_GPU = 5_000_000  # rows times features


class OnTrees(Booster[Learner]):
    """A class whose round takes torch tensors as well as numpy arrays sets `takes_tensors`."""

    takes_tensors: ClassVar[bool] = False

    def can_use_gpu(self) -> bool:
        # Not inherited: a subclass may have changed the round.
        return vars(type(self)).get("takes_tensors", False) and not getattr(self, "estimator", None)

    def prefers_gpu(self, problem: Problem) -> bool:
        return self.can_use_gpu() and problem.rows * problem.features >= _WORTH_A_GPU

    def check_params(self) -> None:
        super().check_params()
        if self.device == "cuda" and not self.can_use_gpu():
            raise ValueError(
                "device must be 'auto' or 'cpu': this booster or estimator has no GPU code."
            )

    def place(self, task: Task[Any]) -> Task[Any]:
        """The task with its rows on the device that the whole fit will use."""
        problem = Problem(len(task.X), task.X.shape[1], task.n_classes)
        suits = self.device == "auto" and self.prefers_gpu(problem) and find_spec("triton")
        self.device_ = "cuda" if self.device == "cuda" or (suits and count_gpus()) else "cpu"
        return to_gpu(task) if self.device_ == "cuda" else task
