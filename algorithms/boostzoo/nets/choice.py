"""Which network each round trains."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from boostzoo.nets.scaling import Shape

if TYPE_CHECKING:  # torch takes seconds to import, so it waits until a network is needed
    from boostzoo.nets.layers import Factory

_LARGEST_FOR_CNN = 64  # pixels a side


@dataclass(frozen=True)
class NetworkChoice:
    """`NetworkBooster` describes each field. Rounds are counted from 0."""

    estimator: Any
    pretrained: Any = None
    fine_tune: bool = True

    def check(self) -> None:
        """Raise a ValueError if a network or its weights are not to be found."""
        if not self.pretrained and self.estimator in ("auto", "mlp", "head", "cnn"):
            return
        from boostzoo.nets import model_zoos, networks

        for estimator in _listed(self.estimator):
            if estimator != "auto":
                networks.factory(estimator)
        for source in _listed(self.pretrained):
            model_zoos.check_pretrained(str(source))

    def factory(self, round_: int, shape: Shape) -> "Factory":
        from boostzoo.nets import networks

        return networks.factory(self.architecture(round_, shape))

    def architecture(self, round_: int, shape: Shape) -> Any:
        """A network's name, or the user's function."""
        estimators = _listed(self.estimator)
        if (estimator := estimators[round_ % len(estimators)]) != "auto":
            return estimator
        if len(shape) != 3:
            return "mlp"
        large = shape[0] in (1, 3) and min(shape[1:]) > _LARGEST_FOR_CNN
        return "resnet18" if large else "cnn"

    def weights(self, round_: int) -> str | None:
        """Where the round's pretrained weights come from, if it has any."""
        sources = _listed(self.pretrained)
        return str(sources[round_]) if round_ < len(sources) else None

    def is_trained(self, round_: int) -> bool:
        return self.fine_tune or not self.weights(round_)

    def multiplications(self, round_: int, shape: Shape) -> float:
        """Roughly, for one row. Any network but our three small ones counts as large."""
        architecture = None if self.weights(round_) else self.architecture(round_, shape)
        if architecture in ("mlp", "head"):
            return 512 * (math.prod(shape) + 256)
        if architecture == "cnn":
            return 2500 * math.prod(shape[1:])
        return math.inf


def _listed(given: Any) -> Sequence[Any]:
    if given is None:
        return []
    return given if isinstance(given, list | tuple) else [given]
