"""What a booster is given, checked: arrays, images and data frames, labels, weights and groups."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from boostzoo.data.columns import Columns, Table
from boostzoo.data.folds import group_numbers
from boostzoo.data.images import ImageFiles
from boostzoo.frozen.backbone import Embedded

_DTYPES = [np.float64, np.float32, np.uint8]


def read_training_rows(booster: Any, X: Any, y: Any) -> tuple[Any, np.ndarray]:
    """Rows of numbers, and labels. The booster gets `columns_`, `image_shape_` and their like."""
    y, booster.columns_ = check_labels(y), None
    X, booster.backbone_ = (X.values, X.backbone) if isinstance(X, Embedded) else (X, None)
    booster.image_bits_ = X.bits if isinstance(X, ImageFiles) else None
    if isinstance(X, ImageFiles) and booster.streams:
        check_consistent_length(X.records, y := column_or_1d(y))
        booster.image_shape_, booster.n_features_in_ = X.shape[1:], math.prod(X.shape[1:])
        return X, y
    X, booster.image_shape_ = _flatten(_as_pandas(X))
    if isinstance(X, Table):
        booster.columns_, X = X.columns, pd.DataFrame(X.values, columns=X.columns.names, copy=False)
    elif isinstance(X, pd.DataFrame):
        booster.columns_ = Columns.fit(X)
        X = pd.DataFrame(booster.columns_.encode(X), columns=X.columns, copy=False)
    return validate_data(booster, X, y, **_accepted(booster))


def read_new_rows(booster: Any, X: Any) -> Any:
    """Rows in the form that the training rows had."""
    X = _as_features(booster, X)
    if not booster.columns_ and _is_ready(booster, X):
        return X
    if isinstance(X, ImageFiles):
        X = replace(X, bits=booster.image_bits_ or X.bits)
    if isinstance(X, ImageFiles) and booster.streams:
        return replace(X, size=(booster.image_shape_ or X.shape)[-1])
    if isinstance(X, Table):
        return X.values
    X, image_shape = _flatten(_as_pandas(X))
    if image_shape and booster.image_shape_ and image_shape != booster.image_shape_:
        raise ValueError(f"X holds images of {image_shape}, not {booster.image_shape_}.")
    if not booster.columns_:
        return validate_data(booster, X, reset=False, **_accepted(booster))
    return _encoded(booster, X)


def _as_features(booster: Any, X: Any) -> Any:
    """Images go through the backbone that made the training rows, if one did."""
    backbone = getattr(booster, "backbone_", None)  # older kept models lack it
    if isinstance(X, Embedded):
        if backbone and X.backbone.recipe != backbone.recipe:
            raise ValueError(
                f"X comes from other weights or another size than the training rows, which came "
                f"from {backbone.name} at {backbone.size} pixels."
            )
        return X.values
    if backbone and getattr(X, "ndim", 2) > 2:
        return backbone.embed(X, booster.device, booster.threads).values
    return X


def _encoded(booster: Any, X: Any) -> np.ndarray:
    columns, is_frame = booster.columns_, isinstance(X, pd.DataFrame)
    if not (is_frame and (columns.from_file or X.columns.tolist() == columns.names)):
        validate_data(booster, X, reset=False, skip_check_array=True)
    rows = columns.encode(X if is_frame else pd.DataFrame(X))
    return rows if _is_ready(booster, rows) else check_array(rows, **_accepted(booster))


def _as_pandas(X: Any) -> Any:
    """Polars' frames and Arrow's tables convert themselves."""
    return X.to_pandas() if hasattr(X, "to_pandas") else X


def _is_ready(booster: Any, X: Any) -> bool:
    """Whether scikit-learn's checks, which take longer than predicting a row, would pass `X`."""
    return (
        type(X) is np.ndarray
        and X.dtype in _DTYPES
        and X.shape[1:] == (booster.n_features_in_,)
        and len(X) > 0
        and not np.isinf(X).any()
    )


def _accepted(booster: Any) -> dict[str, Any]:
    sparse = ["csc", "csr"] if booster.takes_sparse else False
    return {"dtype": _DTYPES, "ensure_all_finite": "allow-nan", "accept_sparse": sparse}


def _flatten(X: Any) -> tuple[Any, tuple[int, ...] | None]:
    """Images as rows, and the shape of one image, or `X` itself and None."""
    if getattr(X, "ndim", 2) <= 2:
        return X, None
    X = np.asarray(X)
    return X.reshape(len(X), -1), X.shape[1:]


def check_groups(groups: Any, n_rows: int) -> np.ndarray | None:
    if groups is None:
        return None
    if np.shape(groups) != (n_rows,):
        raise ValueError(f"groups has shape {np.shape(groups)}, but X has {n_rows} rows.")
    return group_numbers(np.asarray(groups))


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
