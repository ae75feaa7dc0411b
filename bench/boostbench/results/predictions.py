"""What a cell said of its test rows. Every metric is computed from this."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

MOST_PROBABILITIES = 4_000_000  # that a file holds whole; past this, each row keeps its likeliest


@dataclass(frozen=True)
class Predictions:
    rows: np.ndarray  # their positions in the data set
    truth: np.ndarray  # classes, from 0
    labels: np.ndarray  # the predicted ones; under costs, these need not be the likeliest
    probabilities: np.ndarray | None = None  # (rows, classes), if the classifier gives them
    groups: np.ndarray | None = None  # where some rows belong together

    def take(self, chosen: np.ndarray) -> "Predictions":
        parts = {name: part[chosen] for name, part in vars(self).items() if part is not None}
        return Predictions(**parts)

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """Of several folds, as one."""
        names = [name for name, part in vars(parts[0]).items() if part is not None]
        return cls(**{name: np.concatenate([vars(p)[name] for p in parts]) for name in names})

    def to_bytes(self) -> bytes:
        arrays = {name: part for name, part in vars(self).items() if part is not None}
        if self.probabilities is not None:
            arrays |= _packed(self.probabilities.astype(np.float32), self.truth)
        np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def read(cls, path: Path) -> "Predictions":
        with np.load(path) as file:
            arrays = dict(file)
        if "kept_classes" in arrays:
            kept, n_classes = arrays.pop("kept_classes"), int(arrays.pop("n_classes"))
            arrays["probabilities"] = _spread(arrays["probabilities"], kept, n_classes)
        return cls(**arrays)


def _packed(p: np.ndarray, truth: np.ndarray) -> dict[str, np.ndarray]:
    """All of `p` or, if it is huge, each row's true class and its likeliest others."""
    count = max(2, MOST_PROBABILITIES // len(p))
    if count >= p.shape[1]:
        return {"probabilities": p}
    priority = p.copy()
    priority[np.arange(len(p)), truth] = np.inf
    kept = np.argpartition(priority, -count, axis=1)[:, -count:]
    return {
        "probabilities": np.take_along_axis(p, kept, axis=1),
        "kept_classes": kept.astype(np.uint16),
        "n_classes": np.array(p.shape[1]),
    }


def _spread(p: np.ndarray, kept: np.ndarray, n_classes: int) -> np.ndarray:
    """The classes that were left out share the rest of a row's probability evenly."""
    rest = (1 - p.sum(axis=1, keepdims=True)).clip(0) / (n_classes - p.shape[1])
    whole = np.repeat(rest, n_classes, axis=1)
    np.put_along_axis(whole, kept.astype(int), p, axis=1)
    return whole
