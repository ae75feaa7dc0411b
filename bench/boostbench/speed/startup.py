"""What a new process costs."""

import os
import subprocess
import sys
import tempfile
import time

from boostbench.speed.sheets import Sheet

_FIT = (
    "import boostzoo, numpy; X = numpy.random.default_rng(0).random(({rows}, 8));"
    "boostzoo.{booster}(5, max_depth=4).fit(X, X[:, 0] > X[:, 1]).predict(X)"
)


def benchmark() -> list[Sheet]:
    sheet = Sheet("startup", "Seconds in a new process. Each fit reuses what those above compiled")
    with tempfile.TemporaryDirectory() as cache:

        def seconds(*arguments: str) -> float:
            started, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run(
                [sys.executable, *arguments], env=environment, check=True, capture_output=True
            )
            return time.perf_counter() - started

        for booster, rows in ("SAMME", 100), ("SAMME", 50_000), ("NoiseAwareBoost", 100):
            code = _FIT.format(booster=booster, rows=rows)
            first, *later = (seconds("-c", code) for _ in range(3))
            task = f"{booster} on {rows:,} rows"
            sheet.rows.append({"Task": task, "The first time": first, "Later": min(later)})
        help_seconds = seconds("-m", "boostbench", "--help")
        sheet.rows.append({"Task": "boostbench --help", "Later": help_seconds})
    return [sheet]
