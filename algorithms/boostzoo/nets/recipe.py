"""How one network is trained."""

from collections.abc import Sequence
from dataclasses import dataclass

_WARM_UP = 0.15  # of the steps
_WORTH_HALVING = 100_000  # rows times epochs; a shorter fit on a CPU would gain under a second


@dataclass(frozen=True)
class Recipe:
    """`NetworkBooster` describes each field."""

    epochs: int
    batch_size: int
    learning_rate: float
    schedule: str | Sequence[int] = "constant"
    weight_decay: float = 0.0
    label_smoothing: float = 0.0
    shift: int = 0
    mirror: bool = False
    cutout: int = 0
    crop: float = 1.0
    mixed_precision: bool | str = "auto"
    n_devices: int = 1

    @property
    def patience(self) -> int:
        """Overfitted epochs in a row that end training. Several processes must all go on."""
        return max(3, self.epochs // 5) if self.n_devices == 1 else self.epochs

    def in_half_precision(self, device: str, n_rows: int) -> bool:
        if self.mixed_precision == "auto":
            return device != "cpu" or self.epochs * n_rows >= _WORTH_HALVING
        return bool(self.mixed_precision)

    def rate(self, epoch: float) -> float:
        if self.schedule == "one-cycle":
            done = epoch / self.epochs
            return self.learning_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        drops = () if isinstance(self.schedule, str) else self.schedule
        return self.learning_rate / 10 ** sum(epoch >= drop for drop in drops)

    def batches(self, n_rows: int) -> tuple[int, int]:
        """How many batches an epoch has, and the one size of them all, as CUDA graphs need."""
        count = -(-n_rows // self.batch_size)
        return count, -(-n_rows // (count * self.n_devices)) * self.n_devices
