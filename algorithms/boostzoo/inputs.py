"""Arrays, images and data frames to one table of numbers."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array


def flatten(X: Any) -> tuple[Any, tuple[int, ...] | None]:
    """Images as rows, and the shape of one image, or `X` itself and None."""
    if getattr(X, "ndim", 2) <= 2:
        return X, None
    X = np.asarray(X)
    return X.reshape(len(X), -1), X.shape[1:]


def find_categories(X: Any) -> dict[int, pd.Index]:
    """The values, in order, of each text or category column of a data frame, by position."""
    if not isinstance(X, pd.DataFrame):
        return {}
    return {
        position: pd.Categorical(column).categories
        for position, (_, column) in enumerate(X.infer_objects().items())
        if column.dtype.kind not in "biufcmM"
    }


def to_numbers(X: Any, categories: dict[int, pd.Index]) -> Any:
    """Categories become their rank, an unknown one a missing value, and times become seconds."""
    if not categories and not isinstance(X, pd.DataFrame):
        return X
    X = pd.DataFrame(X).infer_objects()
    for position, dtype in enumerate(X.dtypes):
        if position in categories:
            rank = categories[position].get_indexer(X.iloc[:, position])
            X.isetitem(position, np.where(rank < 0, np.nan, rank))
        elif dtype.kind == "M":
            times = pd.to_datetime(X.iloc[:, position], utc=True)
            X.isetitem(position, (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds())
        elif dtype.kind == "m":
            X.isetitem(position, X.iloc[:, position].dt.total_seconds())
        elif dtype.kind == "O":
            X.isetitem(position, pd.to_numeric(X.iloc[:, position]))
    return X


def check_labels(y: Any) -> Any:
    """Refuse missing labels by row, and give numbers held as objects their own type."""
    if y is None:
        return y
    y = np.asarray(y)
    if y.ndim and (blank := pd.isna(y)).any():
        raise ValueError(f"y has no label in row {np.nonzero(blank)[0][0]}: it is NaN or None.")
    if y.dtype == object and y.ndim == 1:
        if len({isinstance(label, str) for label in y}) > 1:
            raise ValueError("y mixes text labels with numbers. Use one kind, as y.astype(str).")
        return y if len(y) and isinstance(y[0], str) else np.array(y.tolist())
    return y


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if weights.min() < 0:
        raise ValueError(f"sample_weight is negative in row {weights.argmin()}.")
    if not weights.any():
        raise ValueError("sample_weight is zero in every row.")
    return weights
