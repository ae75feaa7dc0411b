"""All that is decided about a table, from its training file alone."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from boostbench.data.formats.header import find_column, find_target
from boostbench.data.formats.sheet import Sheet
from boostbench.data.own import Reading
from boostbench.data.tables import identifiers
from boostbench.data.tables.kinds import ColumnFitter, Doubtful, Fitted
from boostbench.errors import some
from boostzoo.data.columns import Column, Columns
from boostzoo.data.values.cells import to_cells

_HEADINGS = {"number": "Numbers", "date": "Dates", "time": "Times", "category": "Categories"}
_CONSTANT = "Dropped as empty or constant"


@dataclass(frozen=True)
class Schema:
    """A column has one role, so none of those named here is also a feature."""

    features: Columns
    target: str
    true_label: str | None
    id: str | None  # as given, or as found
    group: str | None
    time: Column | None
    dropped: dict[str, list[str]]  # by the reason
    row_id: str | None = None  # to show beside a row: the id, or a dropped column named like one

    def describe(self) -> list[str]:
        roles = {
            "Target": self.target,
            "True labels": self.true_label,
            "Id": self.id,
            "Group": self.group,
            "Time": self.time.name if self.time else None,
        }
        lists = defaultdict(list, {role: [name] for role, name in roles.items() if name})
        for column in self.features.features:
            lists[_HEADINGS[column.kind]].append(column.name)
        return [f"{heading}: {some(names)}." for heading, names in (lists | self.dropped).items()]


def fit(sheet: Sheet, how: Reading) -> tuple[Schema, list[np.ndarray]]:
    """The schema, and each feature's values. To spare memory, features leave `sheet` as they go."""
    how = _with_exact_names(how, sheet)
    target, fitter = find_target(sheet.columns, how), ColumnFitter(how, sheet.rows)
    roles = {target, how.true_label, how.id, how.group, how.time}
    dropped = {"Dropped as asked": [name for name in how.drop if name not in roles]}
    fitted, suspects = {}, {}
    for name in [name for name in sheet.columns if name not in roles and name not in how.drop]:
        fitted[name] = column = fitter.fit(name, sheet.columns[name])
        if isinstance(column, Fitted) and name not in how.categories:
            declared = pa.types.is_dictionary(sheet.columns[name].type)
            if suspect := identifiers.examine(column, declared):
                suspects[name] = suspect
                continue
        del sheet.columns[name]
    found_id, unusable = identifiers.choose(suspects, is_told=bool(how.id or how.group))
    dropped["Dropped as identifiers"], dropped[_CONSTANT] = unusable, []

    features = []
    for name, column in fitted.items():
        if name == found_id or name in unusable:
            continue
        feature = _settled(column, fitter, sheet)
        if _is_constant(feature.values):
            dropped[_CONSTANT].append(name)
        else:
            features.append(feature)
    named = (name for name in unusable if suspects[name].is_named)
    schema = Schema(
        Columns(tuple(feature.column for feature in features), from_file=True),
        target=target,
        true_label=how.true_label,
        id=how.id or found_id,
        group=how.group,
        time=_fit_time(how.time, fitter, sheet) if how.time else None,
        dropped={reason: names for reason, names in dropped.items() if names},
        row_id=how.id or found_id or next(named, None),
    )
    if not features:
        raise ValueError(" ".join(["No column is left to learn from.", *schema.describe()[1:]]))
    return schema, [feature.values for feature in features]


def _with_exact_names(how: Reading, sheet: Sheet) -> Reading:
    names: dict[str, Any] = {"target": find_target(sheet.columns, how)}
    for role in "true_label", "id", "group", "time":
        if wanted := getattr(how, role):
            names[role] = find_column(wanted, sheet.columns)
            if names[role] == names["target"]:
                raise ValueError(f"{wanted!r} is the target, so it cannot have another role.")
    for listed in "drop", "categories":
        names[listed] = [find_column(wanted, sheet.columns) for wanted in getattr(how, listed)]
    return how.model_copy(update=names)


def _settled(fitted: Fitted | Doubtful, fitter: ColumnFitter, sheet: Sheet) -> Fitted:
    """With the decimal mark that only the whole table could show."""
    if isinstance(fitted, Doubtful):
        fitted = fitter.settle(fitted, sheet.separator)
    column, values = fitted
    if column.decimal is None:
        column = replace(column, decimal=fitter.table_mark(sheet.separator))
    check_finite(column, values, sheet)
    return Fitted(column, values)


def check_type(column: Column, sheet: Sheet) -> None:
    """Of a later file's column. A date's seconds would pass for a number."""
    if column.kind == "number" and pa.types.is_temporal(sheet.columns[column.name].type):
        raise ValueError(f"Column {column.name!r} holds dates, but numbers in training.")


def check_finite(column: Column, values: np.ndarray, sheet: Sheet) -> None:
    if (endless := np.isinf(values)).any():
        raise ValueError(
            f"Column {column.name!r} is infinite in row {sheet.rows[endless.argmax()]}. Correct "
            "it, or give that value as --missing."
        )


def _is_constant(values: np.ndarray) -> bool:
    """A gap counts as a value."""
    return bool(np.isnan(values).all() if np.isnan(values[0]) else (values == values[0]).all())


def _fit_time(name: str, fitter: ColumnFitter, sheet: Sheet) -> Column:
    cells = to_cells(sheet.columns[name])  # no longer declared as categories
    column = _settled(fitter.fit(name, cells), fitter, sheet).column
    if column.kind == "category":
        raise ValueError(
            f"--time needs dates or numbers, but column {name!r} has "
            f"{some(column.categories, 3) or 'only gaps'}. For unusual dates, give --date-format."
        )
    return column
