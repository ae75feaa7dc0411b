"""OpenML's data sets, tasks and suites. What it says of each is kept as a small JSON record."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from boostbench.data import download, transfer
from boostbench.data.catalogue import Remote, Source
from boostbench.data.dataset import Dataset
from boostbench.data.own import Reading
from boostbench.errors import UserError
from boostbench.files import write_atomically

NAME = re.compile(r"(openml|openml-task|openml-suite):(\d+)")
_FORMS = "arff", "parquet"  # in order of preference
_LINES_AT_ONCE = 1_000_000


def sources(name: str, options: dict[str, Any]) -> dict[str, Source]:
    kind, _, number = name.partition(":")
    if kind == "openml-suite":
        tasks = _record(f"openml/suites/{number}.json", lambda: _tasks_of_suite(int(number)))
        return {k: v for task in tasks for k, v in sources(f"openml-task:{task}", options).items()}
    folds = None
    if kind == "openml-task":
        task = _task(int(number))
        options = {"target": task["target"]} | options | {"task": int(number)}
        number, folds = task["data"], max(task["folds"]) + 1
    # A mirror may hold the file alone.
    mirrored = download.mirrored()
    held = [p for form in _FORMS for p in mirrored if p.match(f"openml/{number}/*.{form}")]
    alone: Any = {"name": held[0].stem, "target": None, "drop": []} if held else None
    about = _record(f"openml/{number}/about.json", lambda: _about(int(number)), alone)
    options = {"target": about["target"]} | options
    source = Source(
        about=about["name"],
        credit=f"OpenML data set {number}, {about['name']}",
        reader="openml",
        options=options | {"drop": [*about["drop"], *options.get("drop", [])]},
        files=[Remote(path=held[0].as_posix() if held else _file(int(number)), openml=int(number))],
        folds=folds,
    )
    return {name: source}


def read(files: list[Path], task: int | None = None, **options: Any) -> Dataset:
    from boostbench.data.tables import reading

    how = Reading(**options)
    if not how.target:  # by custom
        names = _column_names(files[0])
        how = how.model_copy(
            update={"target": next((n for n in names if n.lower() == "class"), names[-1])}
        )
    data = reading.read(files, how)
    if task is None:
        return data
    if len(folds := np.array(_task(task)["folds"])) != len(data.y):
        raise ValueError(f"The task splits {len(folds):,} rows, but there are {len(data.y):,}.")
    if folds.max() > 0:
        return replace(data, folds=folds)
    order = np.argsort(folds, kind="stable")  # one fold is a fixed set of test rows
    by_row = {name: getattr(data, name) for name in ("X", "y", "groups", "times", "votes")}
    rows = {name: values[order] for name, values in by_row.items() if values is not None}
    return replace(data, n_train=int((folds < 0).sum()), places=order + 1, **rows)


def _column_names(path: Path) -> list[str]:
    if path.suffix == ".parquet":
        from pyarrow import parquet

        return parquet.read_schema(path).empty_table().to_pandas().columns.tolist()
    with path.open(encoding="utf-8") as file:
        return _read_header(file)


def _read_header(arff: TextIO) -> list[str]:
    """The names of the attributes. The file is left at its first row."""
    names = []
    for line in arff:
        if found := re.match(r"(?i)\s*@attribute\s+('[^']*'|\S+)", line):
            names.append(found[1].strip("'"))
        elif line.strip().lower() == "@data":
            break
    return names


def _file(number: int) -> str:
    """Where a data set's file is, or will be, in the cache."""
    arff, parquet = paths = [f"openml/{number}/data.{form}" for form in _FORMS]
    for path in paths:
        if download.cached(path).exists():
            return path
    if os.environ.get("BOOSTBENCH_MIRROR"):
        return arff
    with _explained(arff):
        return parquet if download.openml_has_only_parquet(number) else arff


def _about(number: int) -> dict[str, Any]:
    data = download.describe_openml(number)
    drop = [*(data.ignore_attribute or []), *filter(None, [data.row_id_attribute])]
    return {"name": data.name, "target": data.default_target_attribute, "drop": drop}


def _tasks_of_suite(number: int) -> list[int]:
    return download.ask_openml(lambda api: api.study.get_suite(number).tasks)


def _task(number: int) -> dict[str, Any]:
    def find(api: Any) -> Any:
        task = api.tasks.get_task(number, download_splits=False, download_data=False)
        if not isinstance(task, api.tasks.OpenMLClassificationTask):
            raise ValueError(f"it is a task of {task.task_type.lower()}, not of classification")
        return task

    def ask() -> dict[str, Any]:
        task = download.ask_openml(find)
        # OpenML's client would read the splits line by line, which takes minutes for a large task.
        with tempfile.TemporaryDirectory() as folder:
            splits = Path(folder, f"splits-of-task-{number}.arff")
            transfer.copy(task.estimation_procedure["data_splits_url"], splits)
            folds = _read_folds(splits)
        return {"data": task.dataset_id, "target": task.target_name, "folds": folds.tolist()}

    return _record(f"openml/tasks/{number}.json", ask)


def _read_folds(splits: Path) -> np.ndarray:
    """The fold that tests each row in a task's first repeat, or -1 for a row that only trains."""
    import pandas as pd

    tested, n_rows = [], 0
    with splits.open(encoding="utf-8") as file:
        names = _read_header(file)
        for lines in pd.read_csv(
            file, names=names, dtype={"type": "category"}, comment="%", chunksize=_LINES_AT_ONCE
        ):
            n_rows = max(n_rows, lines["rowid"].max() + 1)
            tested.append(lines[(lines["type"] == "TEST") & (lines["repeat"] == 0)])
    folds = np.full(n_rows, -1)
    for lines in tested:
        folds[lines["rowid"]] = lines["fold"]
    return folds


def _record(path: str, ask: Callable[[], Any], otherwise: Any = None) -> Any:
    """From the cache, a mirror or OpenML, in that order."""
    if not (file := download.cached(path)).exists():
        if not os.environ.get("BOOSTBENCH_MIRROR"):
            with _explained(path):
                write_atomically(file, json.dumps(ask()))
        elif otherwise and Path(path) not in download.mirrored():
            return otherwise
        else:
            download.fetch(Remote(path=path, openml=0))
    return json.loads(file.read_bytes())


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        advice = download.USE_A_MIRROR.format(path=path)
        raise UserError(f"Could not get {path} from OpenML: {error}\n{advice}") from None
