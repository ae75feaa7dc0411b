"""A user's table to a data set: which columns are features, of what kind, and the labels."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boostbench.data import limits
from boostbench.data.dataset import Dataset
from boostbench.data.formats import table_files
from boostbench.data.own import Reading
from boostbench.data.tables import values
from boostbench.errors import some, unknown
from boostzoo.data.columns import Column, Columns

_KINDS: Any = {"Numbers": "number", "Dates": "date", "Categories": "category"}
_ENOUGH_ROWS = 20  # to tell an identifier by its values
_NEARLY_ALL = 0.95
_MOST_NUMERIC_CLASSES = 20  # beyond this, numbers are classes only if they are whole and repeat
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|index|no|nr|number)\.?$|^(id[\W_]|unnamed|row))|[a-z](Id|ID)$"
)


def read(paths: list[Path], how: Reading) -> Dataset:
    """A second path holds the test rows."""
    frames = [_rows(path, how) for path in paths]
    target = table_files.find_target(list(frames[0]), how)
    if len(frames) > 1:
        frames[1] = frames[1].rename(
            columns={table_files.find_target(list(frames[1]), how): target}
        )
        if lacking := [name for name in frames[0] if name not in [*frames[1], *how.drop]]:
            raise ValueError(f"The test file {paths[1]} has no column {lacking[0]!r}.")
    for name in [*how.drop, *how.categories]:
        if name not in frames[0]:
            raise ValueError(unknown("column", name, frames[0]))
    n_train, places = len(frames[0]), np.concatenate([frame.index for frame in frames])
    if len(frames) > 1:
        frames[1].index = [f"{row} of the test file" for row in frames[1].index]
    frame = pd.concat(frames)[frames[0].columns] if len(frames) > 1 else frames[0]
    del frames
    limits.check_table(*frame.shape)

    decimal = how.decimal or values.decimal_mark(frame.drop(columns=how.drop))
    labels = _labels(frame.pop(target), decimal, how)
    kinds, columns, features = defaultdict(list), [], []
    for name in list(frame):
        kind, numbers, categories = _feature(frame.pop(name), n_train, decimal, how)
        kinds[kind].append(name)
        if numbers is not None:
            columns.append(Column(name, _KINDS[kind], tuple(categories)))
            features.append(numbers)
    notes = [f"{kind}: {some(names)}." for kind, names in kinds.items()]
    if not features:
        raise ValueError(" ".join(["No column is left to learn from.", *notes]))
    X = np.column_stack(features)
    if gaps := int(np.isnan(X).sum()):
        notes.append(f"Missing values: {gaps:,}.")
    notes.insert(0, f"Target: {target}.")
    return Dataset.of(
        X, labels, n_train, columns=Columns(tuple(columns)), places=places, notes=tuple(notes)
    )


def _rows(path: Path, how: Reading) -> pd.DataFrame:
    """The file's rows, less the empty ones and repeats of the header."""
    limits.check_file(path)
    frame = table_files.READERS[path.suffix.lower()](path, how)
    for name, column in frame.items():
        if values.is_text(column):
            stripped = {text: values.tidied(text) or None for text in values.written(column)}
            if any(text != bare for text, bare in stripped.items()):
                frame[name] = column.map(lambda value, to=stripped: to.get(value, value))
    target = table_files.find_target(list(frame), how)
    suspects = frame[frame[target].isna() | (frame[target].astype(object) == target)]
    headers = (suspects.astype(object) == list(frame)).sum(axis=1) > frame.shape[1] / 2
    if len(junk := suspects.index[suspects.isna().all(axis=1) | headers]):
        frame = frame.drop(index=junk)
    if frame.empty:
        raise ValueError(f"{path.name} has no rows of data.")
    return frame


def _labels(column: pd.Series, decimal: str, how: Reading) -> np.ndarray:
    numbers = values.numbers(column, decimal)
    marked = column.isin(values.MISSING)  # among words, "None" or "NA" may well be a class
    numeric = column.dtype.kind != "b" and (numbers.notna() | marked | column.isna()).all()
    blank = column.isna() | column.isin([*how.missing, "?", "#N/A"]) | (marked & numeric)
    if blank.any():
        more = f", nor have {blank.sum() - 1:,} more rows" * bool(blank.sum() > 1)
        raise ValueError(f"Row {blank.idxmax()} has no label in column {column.name!r}{more}.")
    # Numbers stand for the labels only if they keep them apart, as 1 and 01 or $ would not.
    texts = column.astype(str)
    numeric = numeric and not texts.drop_duplicates().str.match(r"0\d").any()
    whole = numeric and bool((numbers % 1 == 0).all() and numbers.abs().max() < 2**53)
    labels = numbers.astype(int) if whole else numbers if numeric else texts
    counts = labels.value_counts()
    if column.name not in how.categories:
        lone, many = (counts == 1).mean(), len(counts) > _MOST_NUMERIC_CLASSES
        if numeric and (many and lone > 0.05 if whole else many or lone > 0.25):
            kind = "a continuous number"
        else:
            kind = "an identifier" if many and lone > 0.5 else ""
        if kind:
            raise ValueError(
                f"The target {column.name!r} looks like {kind}, not a class: it has "
                f"{len(counts):,} different values in {len(labels):,} rows. Choose another column "
                "or, if these are classes, give it as --categories."
            )
    return labels.to_numpy(None if numeric else str)


def _feature(
    column: pd.Series, n_train: int, decimal: str, how: Reading
) -> tuple[str, np.ndarray | None, list[str]]:
    """The column's kind and, unless it is dropped, its numbers and its categories."""
    name = str(column.name)
    if name in how.drop:
        return "Dropped as asked", None, []
    if values.is_text(column):
        column = column.mask(column.isin([*values.MISSING, *how.missing]))
    training = column.iloc[:n_train]  # test rows have no say in what is dropped
    if (distinct := training.nunique(dropna=False)) < 2:
        return "Dropped as empty or constant", None, []
    unique = n_train >= _ENOUGH_ROWS and distinct >= _NEARLY_ALL * n_train

    if name not in how.categories and not isinstance(column.dtype, pd.CategoricalDtype):
        if column.dtype.kind == "m":
            return "Numbers", column.dt.total_seconds().to_numpy(float), []
        if (
            column.dtype.kind != "M"
            and (numbers := values.all_numbers(column, decimal)) is not None
        ):
            numbers = numbers.mask(
                numbers.isin(values.numbers(pd.Series(how.missing, dtype=str), decimal))
            )
            if (endless := np.isinf(numbers)).any():
                raise ValueError(f"Column {name!r} is infinite in row {endless.idxmax()}.")
            if unique and _counts_rows(numbers.iloc[:n_train], name):
                return "Dropped as identifiers", None, []
            return "Numbers", numbers.to_numpy(), []
        times = column if column.dtype.kind == "M" else values.dates(column, how.date_format)
        if times is not None:
            seconds = (
                pd.to_datetime(times, utc=True) - pd.Timestamp(0, tz="UTC")
            ).dt.total_seconds()
            return "Dates", seconds.to_numpy(float), []
    if unique and name not in how.categories:
        return "Dropped as identifiers", None, []
    ranks, categories = pd.factorize(column.astype(object).map(str, na_action="ignore"), sort=True)
    return "Categories", np.where(ranks < 0, np.nan, ranks), categories.tolist()


def _counts_rows(numbers: pd.Series, name: str) -> bool:
    """Whether distinct numbers only name their rows: whole, and so called or nearly gapless."""
    gapless = _NEARLY_ALL * (numbers.max() - numbers.min()) <= len(numbers)
    return bool((numbers % 1 == 0).all() and (gapless or _ID_NAME.search(name)))
