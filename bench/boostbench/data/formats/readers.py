"""Readers for the catalogue's files. Each returns all rows and labels, training rows first."""

import gzip
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from arff import loads as parse_arff

Rows = tuple[np.ndarray, np.ndarray]


def table(
    files: list[Path],
    separator: str = ",",
    label: int = -1,
    skip_lines: int = 0,
    drop: Sequence[int] = (),
    test_flag: int | None = None,
) -> Rows:
    """Numeric columns with no header. `test_flag` is a column that is 0 in training rows."""
    frame = pd.concat(
        pd.read_csv(file, sep=separator, header=None, skiprows=skip_lines) for file in files
    )
    y = frame.columns[label]
    if test_flag is not None:
        frame = frame.sort_values(test_flag, kind="stable").drop(columns=test_flag)
    return frame.drop(columns=[y, *drop]).to_numpy(float), frame[y].to_numpy()


def table_and_labels(files: list[Path]) -> Rows:
    """Pairs of files: numbers apart by spaces, then their labels."""
    X = np.concatenate([np.loadtxt(file) for file in files[::2]])
    return X, np.concatenate([np.loadtxt(file, dtype=int) for file in files[1::2]])


def arff(files: list[Path]) -> Rows:
    """Numeric columns, then the label."""
    frame = pd.concat(pd.DataFrame(parse_arff(file.read_text("utf-8"))["data"]) for file in files)
    return frame.iloc[:, :-1].to_numpy(float), frame.iloc[:, -1].to_numpy().astype(str)


def mnist(files: list[Path]) -> Rows:
    """Pairs of files: images, then labels."""
    from torchvision.datasets.mnist import read_sn3_pascalvincent_tensor

    parts = []
    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            unpacked = Path(folder) / file.stem
            unpacked.write_bytes(gzip.decompress(file.read_bytes()))
            parts.append(read_sn3_pascalvincent_tensor(str(unpacked)).numpy())
    return np.concatenate(parts[::2])[:, None], np.concatenate(parts[1::2])


def scikit_learn(files: list[Path], name: str) -> Rows:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    X = bunch.images[:, None] if "images" in bunch else bunch.data
    return X, np.asarray(bunch.target_names)[bunch.target]
