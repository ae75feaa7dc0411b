"""The one encoder: a table's columns, of every kind, to numbers."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["number", "date", "category"] = "number"
    categories: tuple[Any, ...] = ()

    def encode(self, values: pd.Series) -> np.ndarray:
        if self.kind == "category":
            codes = pd.Index(self.categories).get_indexer(values)
            return np.where(codes < 0, np.nan, codes)
        if self.kind == "date" or values.dtype.kind == "M":
            values = pd.to_datetime(values, utc=True) - pd.Timestamp(0, tz="UTC")
        if values.dtype.kind == "m":
            values = values.dt.total_seconds()
        return pd.to_numeric(values).to_numpy(float, na_value=np.nan)


@dataclass(frozen=True)
class Columns:
    """What was decided of each feature on the training rows."""

    features: tuple[Column, ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame) -> "Columns":
        def describe(name: str, values: pd.Series) -> Column:
            if values.dtype.kind in "biufcmM":
                return Column(name, "date" if values.dtype.kind == "M" else "number")
            return Column(name, "category", tuple(pd.Categorical(values).categories))

        return cls(tuple(describe(str(k), v) for k, v in frame.infer_objects().items()))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.features]

    @property
    def n_categories(self) -> np.ndarray:
        """Of each feature, and 0 for one whose values have an order."""
        return np.array([len(column.categories) for column in self.features])

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """A category becomes its place among the known ones, and a gap or a new one NaN."""
        pairs = zip(self.features, frame.infer_objects().items(), strict=True)
        return np.column_stack([column.encode(values) for column, (_, values) in pairs])


@dataclass(frozen=True)
class Table:
    """Rows that are encoded already. A booster fitted to them keeps `columns` for new rows."""

    values: np.ndarray
    columns: Columns

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Table":
        return Table(self.values[rows], self.columns)
