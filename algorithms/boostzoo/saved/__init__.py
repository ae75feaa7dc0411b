"""Opening a pickled booster, whichever release wrote it."""

import pickle
from pathlib import Path
from typing import Any

from boostzoo.base import MODEL_FORMAT, Booster
from boostzoo.boosters.noise_aware.booster import NoiseAwareBoost
from boostzoo.saved import format_1, noise_aware_2


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        place = format_1.new_place(module, name)
        return super().find_class(*noise_aware_2.CLASSES.get(place, place))


def load(path: str | Path) -> Any:
    """A kept model. It is a pickle, which can run any code: do not take one from a stranger."""
    with Path(path).open("rb") as file:
        try:
            model = _Unpickler(file).load()
        except (pickle.UnpicklingError, EOFError) as error:
            raise ValueError(f"{path} is damaged, or is not a kept model: {error}") from None
    if not isinstance(model, Booster):
        raise ValueError(f"{path} holds a {type(model).__name__}, not a booster.")
    written = getattr(model, "_format", 1)
    if written > MODEL_FORMAT:
        raise ValueError(f"{path} has model format {written}. Upgrade boostbench to open it.")
    if written == 1 and model.__sklearn_is_fitted__():
        format_1.upgrade(model)
    if written < 3 and isinstance(model, NoiseAwareBoost) and model.__sklearn_is_fitted__():
        noise_aware_2.upgrade(model)
    return model
