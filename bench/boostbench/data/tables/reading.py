"""A user's table to a data set: fit a schema to the training file, and apply it to both."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from boostbench.data import limits
from boostbench.data.dataset import Dataset, Layout
from boostbench.data.formats import table_files
from boostbench.data.formats.sheet import Sheet
from boostbench.data.own import Reading
from boostbench.data.tables import groups, labels
from boostbench.data.tables.schema import Schema, check_finite, check_type, fit
from boostbench.errors import some
from boostzoo.data.columns import Column
from boostzoo.data.values.categories import Categories
from boostzoo.data.values.cells import spelled


def read(paths: list[Path], how: Reading) -> Dataset:
    """A second path holds the test rows."""
    train = table_files.read(paths[0], how)
    layout = Layout(tuple(train.columns), train.separator)
    schema, values = fit(train, how)
    sheets, notes = [train], [*schema.describe(), *train.notes]
    for path in paths[1:]:
        with _in_test_file(path):
            test = _with_names_of(schema, table_files.read(path, how))
            limits.check_table(len(train) + len(test), len(values))
            test_values, test_notes = _test_features(schema, test)
        values = [np.concatenate(pair) for pair in zip(values, test_values, strict=True)]
        sheets.append(test)
        notes += [f"Test file. {note}" for note in (*test.notes, *test_notes)]
    if gaps := sum(np.count_nonzero(np.isnan(column)) for column in values):
        notes.append(f"Missing values: {gaps:,}.")
    pa.default_memory_pool().release_unused()

    classes, y, votes = _labels(schema, sheets, paths, how)
    return Dataset(
        _side_by_side(values),
        y,
        classes,
        n_train=len(train),
        columns=schema.features,
        groups=groups.joined(sheets, [name for name in (schema.id, schema.group) if name], how),
        times=np.concatenate([_times(schema.time, s) for s in sheets]) if schema.time else None,
        votes=votes,
        places=np.concatenate([sheet.rows for sheet in sheets]),
        id_name=schema.row_id,
        ids=_ids(schema.row_id, sheets, how) if schema.row_id else None,
        notes=tuple(notes),
        layout=layout,
    )


def _ids(name: str, sheets: list[Sheet], how: Reading) -> pa.Array:
    return pa.array(np.concatenate([groups.spellings(s, name, how) for s in sheets]), pa.string())


@contextmanager
def _in_test_file(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In the test file, {path.name}: {error}") from None


def _with_names_of(schema: Schema, sheet: Sheet) -> Sheet:
    """The columns that `schema` needs, under its names. An id or a group may be absent."""
    names, columns = list(sheet.columns), {}
    places, time = Categories(names), schema.time.name if schema.time else None
    needed = [*schema.features.names, schema.target, schema.true_label, time]
    for name in filter(None, [*needed, schema.row_id, schema.group]):
        if (position := places.find(name)) is not None:
            columns[name] = sheet.columns[names[position]]
        elif name in needed:
            raise ValueError(f"It has no column {name!r}.")
    return replace(sheet, columns=columns)


def _test_features(schema: Schema, sheet: Sheet) -> tuple[list[np.ndarray], list[str]]:
    """A word among numbers is a gap. A number that is written otherwise is an error."""
    features, new, words = [], [], []
    for column in schema.features.features:
        check_type(column, sheet)
        cells = sheet.columns[column.name]
        values, unread = column.read(cells)
        check_finite(column, values, sheet)
        features.append(values)
        if not len(unread):
            continue
        said = f"{column.name} ({len(unread):,}, from row {sheet.rows[unread[0]]})"
        if column.kind == "category":
            new.append(said)
            continue
        for row, value in zip(sheet.rows[unread], cells.take(unread).to_pylist(), strict=True):
            if any(map(str.isdigit, spelled(value))):
                raise ValueError(
                    f"In column {column.name!r}, row {row}, {value!r} is not a {column.kind} as "
                    "the training file writes them. Correct it, or give --missing, --decimal, "
                    "--date-format or --latest-year."
                )
        words.append(said)
    lists = {"New categories, read as gaps": new, "Other text, read as gaps": words}
    return features, [f"{heading}: {some(names)}." for heading, names in lists.items() if names]


def _labels(
    schema: Schema, sheets: list[Sheet], paths: list[Path], how: Reading
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The classes, the labels to score against and, where those are true ones, the given ones."""
    names = [schema.target, schema.true_label] if schema.true_label else [schema.target]
    columns = [labels.read(sheets[0], name, how) for name in names]
    if schema.target.casefold() not in map(str.casefold, how.categories):
        labels.check_are_classes(columns[0], schema.target, sheets[0].rows[-1])
    for sheet, path in zip(sheets[1:], paths[1:], strict=True):
        with _in_test_file(path):
            columns += [labels.read(sheet, name, how) for name in names]
    classes, positions = labels.to_classes(columns)
    given = np.concatenate(positions[:: len(names)])
    if not schema.true_label:
        return classes, given, None
    return classes, np.concatenate(positions[1::2]), given[:, None]


def _times(column: Column, sheet: Sheet) -> np.ndarray:
    times = column.read(sheet.columns[column.name])[0]
    if (blank := np.isnan(times)).any():
        raise ValueError(f"Row {sheet.rows[blank.argmax()]} has no time in column {column.name!r}.")
    return times


def _side_by_side(columns: list[np.ndarray]) -> np.ndarray:
    """As `np.column_stack`, but some rows at a time, which stay in the processor's cache."""
    X = np.empty((len(columns[0]), len(columns)))
    for start in range(0, len(X), step := 4096):
        X[start : start + step] = np.array([column[start : start + step] for column in columns]).T
    return X
