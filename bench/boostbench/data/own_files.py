"""A user's files to a data set, by their kind."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from boostbench.data.dataset import Dataset
from boostbench.data.formats import array_files, packed
from boostbench.data.own import Reading
from boostbench.data.tables import reading


def read(paths: list[Path], **options: Any) -> Dataset:
    """A second path holds the test rows."""
    with ExitStack() as stack:
        files = [stack.enter_context(packed.unpacked(path)) for path in paths]
        if kind := array_files.kind_of(files[0]):
            if unused := sorted(options.keys() - {"target"}):
                option = unused[0].replace("_", "-")
                raise ValueError(
                    f"It holds arrays, with no named columns, so it takes no {option}."
                )
            return array_files.read(files, kind)
        return reading.read(files, Reading(**options))
