"""Categories and gaps, for classifiers that cannot take them as they are."""

from typing import Any

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

_MOST_CATEGORIES = 64  # of a column; the rarest share the last one


def to_plain_numbers(n_categories: np.ndarray, fill_gaps: bool) -> Any:
    """A transformer to a dense table with one-hot categories, or None if none is needed."""
    numbers = SimpleImputer(keep_empty_features=True) if fill_gaps else None
    if not n_categories.any():
        return numbers
    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=_MOST_CATEGORIES, sparse_output=False
    )
    return make_column_transformer((one_hot, n_categories > 0), remainder=numbers or "passthrough")
