"""What a new process costs."""

import os
import subprocess
import sys
import tempfile
import time

from boostbench.console import print_table

_FIT = "import boostzoo, numpy; X = numpy.eye(9); boostzoo.{}(5).fit(X, X[0] + X[1]).predict(X)"


def benchmark() -> None:
    with tempfile.TemporaryDirectory() as cache:

        def seconds(*arguments: str) -> float:
            started, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run(
                [sys.executable, *arguments], env=environment, check=True, capture_output=True
            )
            return time.perf_counter() - started

        rows = [["boostbench --help", "", f"{seconds('-m', 'boostbench', '--help'):.2f}"]]
        for name in "SAMME", "NoiseAwareBoost":
            first, *later = (seconds("-c", _FIT.format(name)) for _ in range(4))
            rows.append([f"a small fit of {name}", f"{first:.1f}", f"{sorted(later)[1]:.2f}"])
    title = "Seconds in a new process. The second booster reuses what the first compiled"
    print_table(title, ["", "compiling", "compiled"], rows, left=1)
