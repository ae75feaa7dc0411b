"""Writing the predictions for new rows, as they are made."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from boostbench.console import progress
from boostbench.data.formats.formulas import inert, inert_cells
from boostbench.deployment.model import PREDICTION, FittedModel
from boostbench.deployment.new_rows import NewRows
from boostbench.spreadsheet import free_name
from boostzoo.data.values.cells import is_text
from boostzoo.runtime.atomic import atomic

_ROW = "row"
_VALUES_AT_ONCE = 1 << 21  # features or probabilities


def write(model: FittedModel, rows: NewRows, path: Path) -> Counter[str]:
    """Gives the number of rows predicted as each class. A failure leaves `path` as it was."""
    counts: Counter[str] = Counter()
    with atomic(path) as file, progress("Predicting", "rows") as done:
        for columns in _predicted(model, rows):
            table = pa.table(
                [inert_cells(cells) if is_text(cells) else cells for cells in columns.values()],
                names=list(map(inert, columns)),
            )
            csv.write_csv(table, file, csv.WriteOptions(include_header=not counts))
            counts.update(columns[PREDICTION].to_pylist())
            done.update(len(table))
    return counts


def _predicted(model: FittedModel, rows: NewRows) -> Iterator[dict[str, pa.Array]]:
    ours = {_ROW, *map(str.casefold, model.outputs)}
    step = _VALUES_AT_ONCE // max(model.booster.n_features_in_, len(ours)) + 1
    for batch in rows:
        for start in range(0, len(batch.rows), step):
            part = slice(start, start + step)
            columns = {_ROW: pa.array(batch.rows[part])}
            if rows.id_name and batch.ids is not None:
                columns[free_name(rows.id_name, ours)] = batch.ids[part]
            outputs = model.predict(batch.X[part])
            yield columns | {name: pa.array(values) for name, values in outputs.items()}
