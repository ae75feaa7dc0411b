"""Telling a column that names rows, or the subjects of rows, from one that describes them."""

import re
from typing import NamedTuple

import numpy as np

from boostbench.data.tables.kinds import Fitted

_ENOUGH = 20  # different values, to tell by
_ENOUGH_UNNAMED = 100  # where the column's name does not help
_NEARLY_ALL = 0.95
_FEW_ROWS = 10  # of one subject, on average
_YEARS = 1700, 2100
_SUBJECTS = "account|case|client|customer|employee|invoice|member|order|patient|person|subject|user"
_ID_NAME = re.compile(
    rf"(?i:(^|[\W_])(u?u?id|guid)$|^id[\W_]|^({_SUBJECTS})[\W_]?(id|key|n[or]\.?|number)$)"
    r"|[a-z](Id|ID)$"
)
_SUBJECT_NAME = re.compile(f"(?i){_SUBJECTS}")
_COUNTER_NAME = re.compile(r"(?i)(^|[\W_])(key|n[or]\.?)$|^(index|number|row|unnamed \d+)$")


class Suspect(NamedTuple):
    n_values: int
    n_rows: int
    is_named: bool  # as an id is

    @property
    def repeats(self) -> bool:
        return self.n_values < _NEARLY_ALL * self.n_rows


def examine(fitted: Fitted, declared: bool) -> Suspect | None:
    """None for a feature, as `declared` categories are unless their values all differ."""
    column, values = fitted
    is_text = column.kind == "category"
    if not is_text and (
        column.kind != "number" or column.unit or (np.trunc(values) < values).any()
    ):
        return None
    is_named = bool(_ID_NAME.search(column.name) or _SUBJECT_NAME.fullmatch(column.name))
    filled = values[np.isfinite(values)]
    if len(filled) < _ENOUGH or not (is_text or is_named or _could_count(column.name, filled)):
        return None
    counts = np.unique(filled, return_counts=True)[1]
    suspect = Suspect(len(counts), len(filled), is_named)
    is_gapless = is_text or len(counts) >= _NEARLY_ALL * np.ptp(filled)
    if not suspect.repeats:
        return suspect if is_named or is_gapless or _COUNTER_NAME.search(column.name) else None
    if declared or len(counts) < (_ENOUGH if is_named else _ENOUGH_UNNAMED):
        return None
    # A measurement can be gapless too, but has neither its values in order nor each as often.
    is_regular = is_text or np.ptp(counts) == 0 or (np.diff(filled) >= 0).all()
    is_alike = is_gapless and is_regular and counts.mean() <= _FEW_ROWS
    return suspect if is_named or is_alike else None


def choose(suspects: dict[str, Suspect], is_told: bool) -> tuple[str | None, list[str]]:
    """The id, if one is plain, and the columns to drop. The other suspects are features.

    `is_told` means that the user has said which rows belong together.
    """
    unique = [name for name, suspect in suspects.items() if not suspect.repeats]
    if is_told:
        return None, unique
    repeating = {name: suspect for name, suspect in suspects.items() if suspect.repeats}
    for name, (n_values, n_rows, is_named) in repeating.items():
        if len(repeating) == 1 and is_named and n_rows <= _FEW_ROWS * n_values:
            return name, unique
        raise ValueError(
            f"Column {name!r} may say whom a row is about: it has {n_values:,} values in "
            f"{n_rows:,} rows. If so, give it as --id, so that no one is both trained and tested "
            "on. If not, give it as --categories or --drop, or name another column as --id."
        )
    # Even a few repeats of an id must stay together.
    repeated = (n for n, s in suspects.items() if s.is_named and s.n_values < s.n_rows)
    found = next(repeated, None)
    return found, [name for name in unique if name != found]


def _could_count(name: str, whole_numbers: np.ndarray) -> bool:
    """A quick test that spares most measurements the counting of their values."""
    least, most = whole_numbers.min(), whole_numbers.max()
    if _COUNTER_NAME.search(name):
        return True
    if _YEARS[0] <= least and most <= _YEARS[1]:
        return False
    return 1 / _FEW_ROWS <= (most - least + 1) / len(whole_numbers) <= 1 / _NEARLY_ALL
