"""OpenML's data sets, tasks and suites. What it says of each is kept as a small JSON record."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from boostbench.data import download
from boostbench.data.catalogue import Remote, Source
from boostbench.data.dataset import Dataset
from boostbench.data.own import Reading
from boostbench.errors import UserError
from boostbench.files import write_atomically

NAME = re.compile(r"(openml|openml-task|openml-suite):(\d+)")


def sources(name: str, options: dict[str, Any]) -> dict[str, Source]:
    kind, _, number = name.partition(":")
    if kind == "openml-suite":
        tasks = _record(
            f"openml/suites/{number}.json", lambda api: api.study.get_suite(int(number)).tasks
        )
        return {k: v for task in tasks for k, v in sources(f"openml-task:{task}", options).items()}
    folds = None
    if kind == "openml-task":
        task = _task(int(number))
        options = {"target": task["target"]} | options | {"task": int(number)}
        number, folds = task["data"], max(task["folds"]) + 1
    # A mirror may hold the file alone.
    held = [p.as_posix() for p in download.mirrored() if p.match(f"openml/{number}/*.arff")]
    alone: Any = {"name": Path(held[0]).stem, "target": None, "drop": []} if held else None
    about = _record(f"openml/{number}/about.json", lambda api: _about(api, int(number)), alone)
    options = {"target": about["target"]} | options
    source = Source(
        about=about["name"],
        credit=f"OpenML data set {number}, {about['name']}",
        reader="openml",
        options=options | {"drop": [*about["drop"], *options.get("drop", [])]},
        files=[Remote(path=held[0] if held else f"openml/{number}/data.arff", openml=int(number))],
        folds=folds,
    )
    return {name: source}


def read(files: list[Path], task: int | None = None, **options: Any) -> Dataset:
    from boostbench.data.tables import reading

    how = Reading(**options)
    if not how.target:  # by custom
        heads = re.findall(r"(?im)^\s*@attribute\s+('[^']*'|\S+)", files[0].read_text("utf-8"))
        names = [name.strip("'") for name in heads]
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
    rows = {"X": data.X[order], "y": data.y[order], "places": order + 1}
    return replace(data, n_train=int((folds < 0).sum()), **rows)


def _about(api: Any, number: int) -> dict[str, Any]:
    data = api.datasets.get_dataset(number, download_data=False)
    drop = [*(data.ignore_attribute or []), *filter(None, [data.row_id_attribute])]
    return {"name": data.name, "target": data.default_target_attribute, "drop": drop}


def _task(number: int) -> dict[str, Any]:
    def ask(api: Any) -> dict[str, Any]:
        task = api.tasks.get_task(number, download_splits=True, download_data=False)
        if not isinstance(task, api.tasks.OpenMLClassificationTask):
            raise ValueError(f"it is a task of {task.task_type.lower()}, not of classification")
        splits = [
            task.get_train_test_split_indices(f) for f in range(task.get_split_dimensions()[1])
        ]
        folds = np.full(sum(map(len, splits[0])), -1)
        for fold, (_, test) in enumerate(splits):
            folds[test] = fold
        return {"data": task.dataset_id, "target": task.target_name, "folds": folds.tolist()}

    return _record(f"openml/tasks/{number}.json", ask)


def _record(path: str, ask: Callable[[Any], Any], otherwise: Any = None) -> Any:
    """From the cache, a mirror or OpenML, in that order."""
    if not (file := download.cached(path)).exists():
        if not os.environ.get("BOOSTBENCH_MIRROR"):
            try:
                write_atomically(file, json.dumps(download.ask_openml(ask)))
            except OSError as error:
                advice = download.USE_A_MIRROR.format(path=path)
                raise UserError(f"Could not get {path} from OpenML: {error}\n{advice}") from None
        elif otherwise and Path(path) not in download.mirrored():
            return otherwise
        else:
            download.fetch(Remote(path=path, openml=0))
    return json.loads(file.read_bytes())
