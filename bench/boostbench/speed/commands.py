"""`fit` and `predict` as a user runs them: whole commands, with their start-up and their files."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from boostbench.errors import UserError
from boostbench.speed.reading import CONTENTS, random_columns, write_table
from boostbench.speed.sheets import Cell, Sheet

_TRAINING_ROWS, _NEW_ROWS, _COLUMNS = 50_000, 1_000_000, 30
_WARMING_ROWS = 500
_WRONG_LABELS = 0.1
_SAMPLE_SECONDS = 0.05  # between looks at the memory in use


def benchmark() -> list[Sheet]:
    sheet = Sheet("commands", f"Whole commands, on a CSV file of {_COLUMNS} mixed columns")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seed, n_rows in enumerate([_WARMING_ROWS, _TRAINING_ROWS, _NEW_ROWS]):
            _write_labelled(folder / f"{n_rows}.csv", n_rows, seed)
        _run(f"fit {_WARMING_ROWS}.csv --target y", folder)  # it compiles the engine, if need be
        for booster in "noise-aware", "sm-boost":
            fit = f"fit {_TRAINING_ROWS}.csv --target y --booster {booster} --out model"
            for line, n_rows in (
                (fit, _TRAINING_ROWS),
                (f"predict model {_NEW_ROWS}.csv", _NEW_ROWS),
            ):
                task = {"Command": line.split()[0], "Booster": booster, "Rows": f"{n_rows:,}"}
                sheet.rows.append(task | _run(line, folder))
    return [sheet]


def _write_labelled(path: Path, n_rows: int, seed: int) -> None:
    """The labels need many rounds to learn, and some are wrong."""
    random = np.random.default_rng(seed)
    columns = random_columns(random, n_rows, _COLUMNS, CONTENTS["Mixed"])
    a, b, c, d, e = (columns[f"x{n}"] for n in (0, 3, 6, 9, 12))
    is_north = columns["x15"].to_numpy(zero_copy_only=False) == "north"
    score = a + b * c + np.sin(2 * d) + e * is_north + (columns["x2"] - 20) / 5
    y = (score + random.normal(size=n_rows) / 2 > 0) ^ (random.random(n_rows) < _WRONG_LABELS)
    write_table(path, {"id": np.arange(n_rows)} | columns | {"y": y})


def _run(line: str, folder: Path) -> dict[str, Cell]:
    """With a cache of its own, so that it has to read its file."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as log:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, "-m", "boostbench", *line.split()],
            cwd=folder,
            env=os.environ | {"BOOSTBENCH_CACHE": cache},
            stdout=subprocess.DEVNULL,
            stderr=log,
        )
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(_SAMPLE_SECONDS)
        if process.returncode:
            log.seek(0)
            raise UserError(f"boostbench {line} failed:\n{log.read()[-2000:]}")
        return {"Seconds": time.perf_counter() - started, "Peak MB": peak / 1e6}
