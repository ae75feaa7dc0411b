"""A network's state on disk: after each epoch, to resume from, and at the end, to share."""

import pickle
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from boostzoo.runtime.atomic import atomic

LEAST_SECONDS = 1.0  # between saves; shorter epochs would spend their time saving
_MOST_SHARE = 0.1  # of the training time that saving may take


@dataclass
class Checkpoint:
    path: Path | None
    _due: float = 0.0

    def load(self) -> dict[str, Any] | None:
        """None if there is no file, or a damaged one. The network then starts again."""
        self._due = time.monotonic() + LEAST_SECONDS
        if not self.path:
            return None
        try:
            return torch.load(self.path, map_location="cpu", weights_only=True)
        except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):
            return None

    def save(self, state: dict[str, Any], last: bool) -> None:
        if self.path and (last or time.monotonic() >= self._due):
            started = time.monotonic()
            with atomic(self.path) as file:
                torch.save(state, file)
            took = time.monotonic() - started
            self._due = started + LEAST_SECONDS * max(1, took / _MOST_SHARE)
