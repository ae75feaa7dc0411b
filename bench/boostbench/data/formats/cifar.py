"""CIFAR-100's archive. Its members are pickles, so nothing but arrays may come out of them."""

import pickle
import tarfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boostbench.data import limits

_ARRAY_PARTS = {
    ("numpy", "ndarray"),
    ("numpy", "dtype"),
    ("numpy._core.multiarray", "_reconstruct"),
}


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core", "numpy._core")
        if (module, name) not in _ARRAY_PARTS:
            raise ValueError(f"the archive asks for {module}.{name}, which no array needs")
        return super().find_class(module, name)


def read(files: list[Path], per_class: tuple[int, int] | None = None) -> tuple[Any, Any]:
    """`per_class` keeps only the first so many training and test images of each class."""
    members = {}
    with tarfile.open(files[0], "r|gz") as archive:
        for member in archive:
            limits.within(member.offset_data + member.size, limits.MAX_BYTES, "bytes when unpacked")
            name = Path(member.name).name
            if name in ("train", "test", "meta") and (file := archive.extractfile(member)):
                members[name] = _ArraysOnly(file, encoding="latin1").load()
    if len(members) < 3:
        raise ValueError("the archive must hold train, test and meta")
    X, y = [], []
    for part, most in zip(("train", "test"), per_class or (np.inf, np.inf), strict=True):
        labels = pd.Series(members[part]["fine_labels"])
        kept = (labels.groupby(labels).cumcount() < most).to_numpy()
        X.append(members[part]["data"][kept].reshape(-1, 3, 32, 32))
        y.append(labels[kept])
    return np.concatenate(X), np.array(members["meta"]["fine_label_names"])[np.concatenate(y)]
