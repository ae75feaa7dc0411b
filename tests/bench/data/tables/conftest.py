import pandas as pd
import pytest

from boostbench.data import own_files


@pytest.fixture
def read(tmp_path):
    """Reads a training file and perhaps a test file, each as text or as columns of cells."""

    def save(name, table, separator):
        if isinstance(table, dict):
            frame = pd.DataFrame(table, dtype=object)
            if "y" not in frame:
                frame["y"] = ["ab"[row % 2] for row in frame.index]
            table = frame.to_csv(index=False, sep=separator)
        (tmp_path / name).write_text(table, "utf-8")
        return tmp_path / name

    def read(*tables, separator=",", **options):
        names = "train.csv", "test.csv"
        paths = [save(name, table, separator) for name, table in zip(names, tables, strict=False)]
        return own_files.read(paths, target="y", **options)

    return read
