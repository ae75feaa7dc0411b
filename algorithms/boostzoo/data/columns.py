"""The one encoder: a table's columns, of every kind, to numbers."""

import warnings
from dataclasses import dataclass, fields
from datetime import date, time, timedelta
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from boostzoo.data.values import cells, numbers, times
from boostzoo.data.values.categories import Categories
from boostzoo.data.values.times import DateStyle

Kind = Literal["number", "date", "time", "category"]
_ORDERED_TYPES: dict[Kind, tuple[type, ...]] = {
    "time": (time, timedelta, np.timedelta64),
    "date": (date, np.datetime64),
    "number": (Real, Decimal, np.bool_),
}


@dataclass(frozen=True)
class Column:
    """A date becomes seconds since 1970, a time seconds, and a category its position."""

    name: str
    kind: Kind = "number"
    categories: tuple[Any, ...] = ()
    # How its text is read.
    gaps: tuple[str, ...] = ()
    decimal: str | None = "."  # None where the training rows did not show it
    unit: str = ""
    thousands_by_points: bool = False  # whole numbers such as 1.250, which pandas takes for 1.25
    dates: DateStyle = DateStyle()  # noqa: RUF009

    def read(self, values: pd.Series | pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, and the rows that are NaN for holding a new category or unreadable text."""
        if self.kind == "category":
            return self._read_categories(values)
        if self.kind == "number" and isinstance(values, pd.Series) and _is_numeric(values.dtype):
            return self._read_numbers(values.to_numpy(float)), np.empty(0, int)
        values = cells.to_cells(values, self.decimal or ".")
        if pa.types.is_temporal(values.type):
            return times.typed_seconds(values), np.empty(0, int)
        if self.kind == "number" and cells.is_numeric(values):
            return self.without_gap_codes(cells.floats(values)), np.empty(0, int)
        texts = cells.without_gaps(values.cast(pa.string()), self.gaps)
        parsed = self.parse(texts)
        return self.without_gap_codes(parsed), cells.unread(texts, parsed)

    def parse(self, texts: pa.Array) -> np.ndarray:
        if self.kind == "date":
            return times.parse_dates(texts, self.dates)
        if self.kind == "time":
            return times.parse_clocks(texts)
        return numbers.parse_numbers(texts, self.decimal, self.unit)

    def without_gap_codes(self, values: np.ndarray) -> np.ndarray:
        """A gap word such as -999 is one however it is written, and also as a number."""
        if not len(self._gap_codes):
            return values
        return np.where(np.isin(values, self._gap_codes), np.nan, values)

    @property
    def takes_numbers_as_they_are(self) -> bool:
        return self.kind == "number" and not self.thousands_by_points and not len(self._gap_codes)

    @cached_property
    def _gap_codes(self) -> np.ndarray:
        return numbers.numbers_among(self.gaps if self.kind == "number" else (), self.decimal)

    @cached_property
    def _lookup(self) -> Categories:
        return Categories(self.categories)

    def _read_numbers(self, values: np.ndarray) -> np.ndarray:
        if self.thousands_by_points and (values % 1 > 0).any():
            raise ValueError(
                f"Column {self.name!r} has fractions, but its points marked thousands in training. "
                "Read its file with thousands='.', or with dtype=str."
            )
        return self.without_gap_codes(values)

    def _read_categories(self, values: pd.Series | pa.Array) -> tuple[np.ndarray, np.ndarray]:
        positions, found = cells.distinct_values(values)
        codes, new = np.full(len(found), np.nan), []
        for position, value in enumerate(found):
            if self.gaps and cells.spelled(value) in self.gaps:
                continue
            try:
                code = self._lookup.find(value)
            except ValueError as error:
                raise ValueError(f"In column {self.name!r}, {error}") from None
            if code is None:
                new.append(position)
            else:
                codes[position] = code
        unread = np.flatnonzero(np.isin(positions, new)) if new else np.empty(0, int)
        return cells.spread(codes, positions), unread

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # and no cache


@dataclass(frozen=True)
class Columns:
    """What was decided of each feature on the training rows."""

    features: tuple[Column, ...]
    # A file has other columns too, so its features are found by name, and not by position.
    from_file: bool = False

    @classmethod
    def fit(cls, frame: pd.DataFrame) -> "Columns":
        """A frame's types say what its columns are, so its text is always categories."""
        return cls(tuple(_describe(str(name), values) for name, values in frame.items()))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.features]

    @property
    def n_categories(self) -> np.ndarray:
        """Of each feature, and 0 for one whose values have an order."""
        return np.array([len(column.categories) for column in self.features])

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """A gap or a new category becomes NaN."""
        frame = self._features_of(frame)
        if self._all_plain and all(map(_is_numeric, set(frame.dtypes))):
            return frame.to_numpy(float)
        encoded = np.empty((len(self.features), len(frame)))
        for column, (_, values), out in zip(self.features, frame.items(), encoded, strict=True):
            out[:], unread = column.read(values)
            if len(unread) and column.kind != "category":
                said = f"In column {column.name!r}, {values.iloc[unread[0]]!r} is no {column.kind}."
                if not self.from_file:
                    raise ValueError(said)
                warnings.warn(f"{said} {len(unread):,} such cells are read as gaps.", stacklevel=2)
        return encoded.T

    @cached_property
    def _all_plain(self) -> bool:
        return all(column.takes_numbers_as_they_are for column in self.features)

    def _features_of(self, frame: pd.DataFrame) -> pd.DataFrame:
        given = frame.columns.tolist()
        if not self.from_file or given == self.names or given == list(range(len(self.features))):
            return frame
        if given == list(range(len(given))):  # with no header, a file's columns count from 1
            given = [position + 1 for position in given]
        places = Categories(given)
        positions = [places.find(name) for name in self.names]
        if None in positions:
            raise ValueError(f"X has no column {self.names[positions.index(None)]!r}.")
        return frame.take(positions, axis=1)


@dataclass(frozen=True)
class Table:
    """Rows that are encoded already. A booster fitted to them keeps `columns` for new rows."""

    values: np.ndarray
    columns: Columns

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Table":
        return Table(self.values[rows], self.columns)


def _is_numeric(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _describe(name: str, values: pd.Series) -> Column:
    if values.dtype.kind == "c":
        raise ValueError(f"Column {name!r} holds complex numbers.")
    if values.dtype.kind in "biuf":
        return Column(name)
    if values.dtype.kind in "Mm":
        return Column(name, "date" if values.dtype.kind == "M" else "time")
    if not isinstance(values.dtype, pd.CategoricalDtype | pd.StringDtype):
        found = cells.types_of(values)
        for kind, types in _ORDERED_TYPES.items():
            if found and all(issubclass(each, types) for each in found):
                return Column(name, kind)
    return Column(name, "category", tuple(pd.Categorical(values).categories))
