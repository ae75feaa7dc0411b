"""What a cell said of its test rows. Every metric is computed from this."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

MOST_PROBABILITIES = 4_000_000  # in a file; past this, only a sample of the rows keeps all its own


@dataclass(frozen=True)
class Predictions:
    rows: np.ndarray  # their positions in the data set
    truth: np.ndarray  # classes, from 0
    labels: np.ndarray  # the predicted ones; under costs, these need not be the likeliest
    probabilities: np.ndarray | None = None  # (rows, classes), if the classifier gives them
    groups: np.ndarray | None = None  # where some rows belong together
    # Where a sample was checked. `truth` is then the labels as given.
    checked: np.ndarray | None = None  # the true class, or UNCHECKED
    chances: np.ndarray | None = None  # that each checked row had of being checked

    def take(self, chosen: np.ndarray) -> "Predictions":
        parts = {name: part[chosen] for name, part in vars(self).items() if part is not None}
        return Predictions(**parts)

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """Of several folds, as one."""
        names = [name for name, part in vars(parts[0]).items() if part is not None]
        return cls(**{name: np.concatenate([vars(p)[name] for p in parts]) for name in names})

    def whole_rows(self) -> "Predictions":
        """Those that have every class's probability. In a huge case the others hold NaN."""
        if self.probabilities is None:
            return self
        return self.take(~np.isnan(self.probabilities).any(axis=1))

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
        if "sampled" in arrays:
            sample, n_rows = arrays["probabilities"], len(arrays["truth"])
            p = arrays["probabilities"] = np.full((n_rows, sample.shape[1]), np.nan, np.float32)
            p[arrays.pop("sampled")] = sample
            p[np.arange(n_rows), arrays["truth"]] = arrays.pop("of_truth")
        return cls(**arrays)


def _packed(p: np.ndarray, truth: np.ndarray) -> dict[str, np.ndarray]:
    """All of `p` or, if it is huge, each row's true class and the whole of some rows."""
    if p.size <= MOST_PROBABILITIES:
        return {"probabilities": p}
    order = np.random.default_rng(0).permutation(len(p))  # the same for every booster
    sampled = np.sort(order[: MOST_PROBABILITIES // p.shape[1]])
    return {
        "probabilities": p[sampled],
        "sampled": sampled,
        "of_truth": p[np.arange(len(p)), truth],
    }
