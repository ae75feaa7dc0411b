"""The CIFAR archives, and CIFAR-N's labels. All are pickles, so only arrays may come out."""

import pickle
import tarfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boostbench.data import limits
from boostbench.data.dataset import Dataset
from boostbench.data.formats.crowds import NO_VOTE

_ARRAY_PARTS = {
    ("numpy", "ndarray"),
    ("numpy", "dtype"),
    ("numpy._core.multiarray", "_reconstruct"),
}
_NUMPY_1_REBUILD = "numpy.core.multiarray._reconstruct"


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core", "numpy._core")
        if (module, name) not in _ARRAY_PARTS:
            raise ValueError(f"the archive asks for {module}.{name}, which no array needs")
        return super().find_class(module, name)


class _Layout(NamedTuple):
    """The names of an archive's members, and of their keys."""

    train: tuple[str, ...]
    test: str
    meta: str
    labels: str
    class_names: str

    @property
    def members(self) -> set[str]:
        return {*self.train, self.test, self.meta}


_BATCHES = tuple(f"data_batch_{number}" for number in range(1, 6))
_CIFAR_10 = _Layout(_BATCHES, "test_batch", "batches.meta", "labels", "label_names")
_CIFAR_100 = _Layout(("train",), "test", "meta", "fine_labels", "fine_label_names")


def read(
    files: list[Path], per_class: tuple[int, int] | None = None, votes: Sequence[str] = ()
) -> Dataset:
    """`per_class` keeps only the first so many training and test images of each class.

    `votes` names the labels to take from a second file, of CIFAR-N's.
    """
    members = _members(files[0])
    layout = _CIFAR_10 if _CIFAR_10.meta in members else _CIFAR_100
    if lacking := sorted(layout.members - members.keys()):
        raise ValueError(f"the archive lacks {', '.join(lacking)}")
    parts = [members[name] for name in (*layout.train, layout.test)]
    X = np.concatenate([part["data"] for part in parts]).reshape(-1, 3, 32, 32)
    y = np.concatenate([part[layout.labels] for part in parts])
    is_train = np.arange(len(y)) < len(y) - len(parts[-1]["data"])
    place_in_class = pd.Series(y).groupby([is_train, y]).cumcount().to_numpy()
    kept = place_in_class < np.where(is_train, *(per_class or (np.inf, np.inf)))
    names = np.array(members[layout.meta][layout.class_names])
    data = Dataset.of(X[kept], names[y[kept]], int(is_train[kept].sum()))
    if not votes:
        return data
    given = np.full((len(y), len(votes)), NO_VOTE)
    given[is_train] = np.searchsorted(data.classes, names)[_votes(files[1], votes, y[is_train])]
    return replace(data, votes=given[kept])


def _members(path: Path) -> dict[str, Any]:
    members, wanted = {}, _CIFAR_10.members | _CIFAR_100.members
    with tarfile.open(path, "r|gz") as archive:
        for member in archive:
            limits.within(member.offset_data + member.size, limits.MAX_BYTES, "bytes when unpacked")
            name = Path(member.name).name
            if name in wanted and (file := archive.extractfile(member)):
                members[name] = _ArraysOnly(file, encoding="latin1").load()
    return members


def _votes(path: Path, keys: Sequence[str], true: np.ndarray) -> np.ndarray:
    """People's labels go by row alone, so the file's true labels must be the archive's."""
    import torch

    rebuild: Any = np.empty(0).__reduce__()[0]
    allowed: list[Any] = [np.ndarray, np.dtype, np.dtypes.Int64DType, rebuild]
    with torch.serialization.safe_globals([*allowed, (rebuild, _NUMPY_1_REBUILD)]):
        labels = torch.load(path, weights_only=True)
    if not np.array_equal(labels["clean_label"], true):
        raise ValueError(
            f"clean_label in {path.name} differs from the archive's training labels, so people's "
            "labels would go to the wrong images. The archive must have the official order of rows."
        )
    return np.column_stack([labels[key] for key in keys])
