"""CSV files that people open in a spreadsheet."""

import re
from collections.abc import Collection

import pandas as pd

_FORMULA = re.compile(r"[=+\-@\t\r]")
_SIGNED_NUMBER = re.compile(r"[-+][\d.]+")


def inert(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str) and _FORMULA.match(value) and not _SIGNED_NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def free_name(name: str, ours: Collection[str]) -> str:
    """A heading for a user's column that cannot be taken for one of `ours`."""
    return f"{name} (data)" if name.casefold() in ours else name


def to_csv(frame: pd.DataFrame) -> bytes:
    """Excel reads UTF-8 only after a byte-order mark, so text beyond ASCII gets one."""
    text = frame.map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n")
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")
