"""The largest data that the suite takes. Readers check before they allocate."""

import zipfile
from pathlib import Path

from boostzoo.data.limits import MAX_CLASSES, MAX_ROWS

MAX_COLUMNS = 200_000
MAX_VALUES = 1_000_000_000  # rows times columns
MAX_BYTES = 8 << 30  # of a table's file, packed or unpacked


def within(count: int, most: int, what: str) -> None:
    if count > most:
        raise ValueError(f"It has {count:,} {what}; the limit is {most:,}.")


def check_table(rows: int, columns: int) -> None:
    within(rows, MAX_ROWS, "rows")
    within(columns, MAX_COLUMNS, "columns")
    within(rows * columns, MAX_VALUES, "values (rows times columns)")


def check_classes(count: int) -> None:
    within(count, MAX_CLASSES, "classes")


def check_file(path: Path) -> None:
    within(path.stat().st_size, MAX_BYTES, "bytes")
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            within(sum(m.file_size for m in archive.infolist()), MAX_BYTES, "bytes when unpacked")
