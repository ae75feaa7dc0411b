"""Reading a CSV file, beside `pandas.read_csv`."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from boostbench.data import own_files
from boostbench.speed.sheets import Sheet

_SHAPES = (100, 20_000), (1_000_000, 50)
_REPEATS = 3


def benchmark() -> list[Sheet]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for n_rows, n_columns in _SHAPES:
            for content, kinds in CONTENTS.items():
                random = np.random.default_rng(0)
                columns = random_columns(random, n_rows, n_columns - 1, kinds)
                write_table(path, columns | {"y": _words(random, n_rows)})
                theirs = _seconds(partial(pd.read_csv, path))
                ours = _seconds(partial(own_files.read, [path], target="y"))
                figures = f"{theirs:.2f}", f"{ours:.2f}"
                rows.append([f"{n_rows:,} × {n_columns:,}", content, *figures])
    title = f"Processor seconds to read a CSV file, the least of {_REPEATS} tries"
    header = ["Rows × columns", "Content", "pandas", "boostbench"]
    return [Sheet("reading", title, [dict(zip(header, row, strict=True)) for row in rows])]


def _fractions(random: np.random.Generator, n: int) -> Any:
    return random.normal(size=n).round(4)


def _with_gaps(random: np.random.Generator, n: int) -> Any:
    return pa.array(_fractions(random, n), mask=random.random(n) < 0.1)


def _counts(random: np.random.Generator, n: int) -> Any:
    return random.poisson(20, n)


def _words(random: np.random.Generator, n: int) -> Any:
    return pa.array(["north", "south", "east", "west"]).take(random.integers(4, size=n))


def _days(random: np.random.Generator, n: int) -> Any:
    return np.datetime64("2020-01-01") + random.integers(2000, size=n)


CONTENTS: dict[str, list[Any]] = {
    "Numbers": [_fractions],
    "Mixed": [
        *[_fractions, _with_gaps, _counts] * 5,
        *[_words] * 4,
        _days,
    ],
}


def random_columns(
    random: np.random.Generator, n_rows: int, n_columns: int, kinds: list[Any]
) -> dict[str, Any]:
    return {f"x{n}": kinds[n % len(kinds)](random, n_rows) for n in range(n_columns)}


def write_table(path: Path, columns: dict[str, Any]) -> None:
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))


def _seconds(read: Callable[[], Any]) -> float:
    def once() -> float:
        started = time.process_time()
        read()
        return time.process_time() - started

    return min(once() for _ in range(_REPEATS))
