"""CSV files that people open in a spreadsheet."""

from collections.abc import Collection

import pandas as pd

from boostbench.data.formats.formulas import inert


def free_name(name: str, ours: Collection[str]) -> str:
    """A heading for a user's column that cannot be taken for one of `ours`."""
    return f"{name} (data)" if name.casefold() in ours else name


def to_csv(frame: pd.DataFrame) -> bytes:
    """Excel reads UTF-8 only after a byte-order mark, so text beyond ASCII gets one."""
    text = frame.map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n")
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")
