"""Files that hold only numbers: LIBSVM's format and numpy's."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from boostbench.data import limits
from boostbench.data.dataset import Dataset, Layout
from boostbench.data.formats.sheet import CELLS_AT_ONCE

Rows = tuple[np.ndarray, np.ndarray]
_LIBSVM_LINE = re.compile(rb"[-+\d.e]+(\s+qid:\d+)?(\s+\d+:[-+.\w]+)+")
_FEATURE_ZERO = re.compile(rb"\s0+:")
_LABEL = re.compile(rb"^[^\s:]+(\s|$)")
_LINES_TO_TELL = 20
_ENDS = "", "_train", "_test"  # of the names of arrays


def kind_of(path: Path) -> str | None:
    """A key of `READERS`, if it is such a file. LIBSVM's format has no suffix of its own."""
    if path.suffix.lower() in READERS:
        return path.suffix.lower()
    lines = (line for _, line in islice(_data_lines(path), _LINES_TO_TELL))
    first = next((line for line in lines if len(line.split(maxsplit=1)) > 1), b"")
    return ".libsvm" if _LIBSVM_LINE.fullmatch(first) else None


def _data_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """With their numbers, and without comments."""
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            if content := line.partition(b"#")[0].strip():
                yield number, content


def _first_index(paths: list[Path]) -> int:
    """Features count from 1, unless some row has a feature 0."""
    lines = (line for path in paths for _, line in _data_lines(path))
    return 0 if any(map(_FEATURE_ZERO.search, lines)) else 1


def libsvm(paths: list[Path]) -> list[Rows]:
    from sklearn.datasets import load_svmlight_files

    parts = load_svmlight_files(paths, zero_based=_first_index(paths) == 0)
    limits.check_table(sum(X.shape[0] for X in parts[::2]), parts[0].shape[1])
    return [(X.toarray(), y) for X, y in zip(parts[::2], parts[1::2], strict=True)]


def npz(paths: list[Path]) -> list[Rows]:
    """X and y, or X_train and y_train, and perhaps X_test and y_test, in either letter case."""
    parts = []
    for path in paths:
        with np.load(path) as file:
            names = {name.lower(): name for name in file}
            ends = [end for end in _ENDS if {f"x{end}", f"y{end}"} <= names.keys()]
            if not ends:
                raise ValueError(f"{path.name} must hold X and y, but has: {', '.join(file)}.")
            parts += [(file[names[f"x{end}"]], file[names[f"y{end}"]]) for end in ends]
    if len(parts) > 2:
        raise ValueError("There are more sets of rows than one to train on and one to test on.")
    return [(_channels_first(X), y.ravel() if y.shape[1:] == (1,) else y) for X, y in parts]


READERS = {".npz": npz, ".libsvm": libsvm, ".svm": libsvm}


def read(paths: list[Path], reader: str) -> Dataset:
    """A second path holds the test rows."""
    for path in paths:
        limits.check_file(path)
    parts = READERS[reader](paths)
    for X, y in parts:
        if X.dtype.kind not in "biuf" or X.ndim not in (2, 4) or y.shape != X.shape[:1]:
            raise ValueError(
                f"X must be numbers with a row per label, not {X.shape} for {y.shape}."
            )
    X, y = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    limits.check_table(len(X), X[:1].size)
    layout = Layout()
    if READERS[reader] is libsvm:
        layout = Layout(first_index=_first_index(paths))
        places = np.array([number for path in paths for number, _ in _data_lines(path)])
    else:
        places = np.concatenate([np.arange(len(labels)) + 1 for _, labels in parts])
    if np.isinf(X).any():
        raise ValueError(f"Row {places[np.nonzero(np.isinf(X))[0][0]]} has an infinite value.")
    if y.dtype.kind == "f":
        if (odd := np.flatnonzero(~(y % 1 == 0))).size:
            row, label = places[odd[0]], y[odd[0]]
            raise ValueError(f"The label of row {row}, {label}, is blank or continuous.")
        y = y.astype(int)
    return Dataset.of(X, y, len(parts[0][1]), places=places, layout=layout)


def unlabelled(path: Path, reader: str, n_features: int, first_index: int) -> Iterator[Rows]:
    """Some rows at a time, with their numbers. Any labels are ignored."""
    if READERS[reader] is libsvm:
        return _unlabelled_libsvm(path, n_features, first_index)
    return _unlabelled_npz(path)


def _unlabelled_libsvm(path: Path, n_features: int, first_index: int) -> Iterator[Rows]:
    from sklearn.datasets import load_svmlight_file

    lines = _data_lines(path)
    while batch := dict(islice(lines, CELLS_AT_ONCE // n_features + 1)):
        labelled = (b"0 " + _LABEL.sub(b"", line, count=1) for line in batch.values())
        X = load_svmlight_file(io.BytesIO(b"\n".join(labelled)), zero_based=first_index == 0)[0]
        X.resize(len(batch), n_features)  # a later feature was 0 in every training row
        yield X.toarray(), np.array(list(batch))


def _unlabelled_npz(path: Path) -> Iterator[Rows]:
    done = 0
    with np.load(path) as file:
        names = {name.lower(): name for name in file}
        if not (parts := [names[f"x{end}"] for end in _ENDS if f"x{end}" in names]):
            raise ValueError(f"{path.name} must hold X, but has: {', '.join(file)}.")
        for name in parts:
            X = _channels_first(file[name])
            yield X, np.arange(len(X)) + done + 1
            done += len(X)


def _channels_first(X: np.ndarray) -> np.ndarray:
    if X.ndim == 4 and X.shape[3] <= 4 < X.shape[1]:
        return X.transpose(0, 3, 1, 2)
    return X[:, None] if X.ndim == 3 else X
