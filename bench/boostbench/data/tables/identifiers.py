"""Telling a column that names rows, or whom they are about, from one that describes them."""

import re
from typing import NamedTuple

import numpy as np

from boostbench.data.tables.kinds import Fitted

_ENOUGH = 20  # different values, to tell by
_ENOUGH_UNNAMED = 100  # where they repeat, and the column's name does not help
_NEARLY_ALL = 0.95
_FEW_ROWS, _VERY_FEW_ROWS = 10, 4  # of one value, on average
_YEARS = 1700, 2100
_SUBJECTS = "account|client|cust(omer)?|employee|member|participant|patient|person|subject|user"
_SUBJECT_NAME = re.compile(rf"(?i)({_SUBJECTS})[\W_]?(id|key|code|n[or]\.?|number)?")
_ID_NAME = re.compile(r"(?i:(^|[\W_])(u?u?id|guid)$|^id[\W_])|[a-z](Id|ID)$")
_COUNTER_NAME = re.compile(
    r"(?i)(^|[\W_])(key|n[or]\.?)$|^(index|row|unnamed.*|((case|invoice|order|row)[\W_]?)?number)$"
)


class Suspect(NamedTuple):
    n_values: int
    n_rows: int
    is_named: bool  # as an id is

    @property
    def repeats(self) -> bool:
        return self.n_values < _NEARLY_ALL * self.n_rows


def examine(fitted: Fitted, declared: bool) -> Suspect | None:
    """None for a feature, as `declared` categories are unless they are plainly an id."""
    column, values = fitted
    is_text = column.kind == "category"
    if not is_text and (column.kind != "number" or column.unit or _has_fractions(values)):
        return None
    names_subjects = bool(_SUBJECT_NAME.fullmatch(column.name))
    is_named = names_subjects or bool(_ID_NAME.search(column.name))
    filled = values[np.isfinite(values)]
    if len(filled) < _ENOUGH or not (is_text or is_named or _could_count(column.name, filled)):
        return None
    counts = np.unique(filled, return_counts=True)[1]
    suspect = Suspect(len(counts), len(filled), is_named)
    is_gapless = len(counts) >= _NEARLY_ALL * np.ptp(filled)
    if not suspect.repeats:
        return suspect if is_named or is_gapless or _COUNTER_NAME.search(column.name) else None
    if declared and not names_subjects:
        return None
    if is_named:
        return suspect if len(counts) >= _ENOUGH else None
    if len(counts) < _ENOUGH_UNNAMED or len(filled) < _NEARLY_ALL * len(values) or not is_gapless:
        return None
    # Towns and measurements repeat too, but neither each as often, nor in one run of rows each.
    is_regular = np.ptp(counts) == 0 or np.count_nonzero(np.diff(filled)) == len(counts) - 1
    if is_regular:
        return suspect if counts.mean() <= _FEW_ROWS else None
    return suspect if is_text and counts.mean() <= _VERY_FEW_ROWS else None


def choose(suspects: dict[str, Suspect], is_told: bool) -> tuple[str | None, list[str]]:
    """The id, if one is plain, and the columns to drop. The other suspects are features.

    `is_told` means that the user has said which rows belong together.
    """
    unique = [name for name, suspect in suspects.items() if not suspect.repeats]
    if is_told:
        return None, unique
    if repeating := [name for name in suspects if name not in unique]:
        n_values, n_rows, is_named = suspects[name := repeating[0]]
        if len(repeating) == 1 and is_named and n_rows <= _FEW_ROWS * n_values:
            return name, unique
        raise ValueError(
            f"Column {name!r} may say whom a row is about: it has {n_values:,} values in "
            f"{n_rows:,} rows. If so, give it as --id, so that no one is both trained and tested "
            "on. If not, give it as --categories or --drop, or give another column as --id."
        )
    for name, (n_values, n_rows, is_named) in suspects.items():
        if is_named and n_values < n_rows:  # even a few repeats must stay together
            return name, [other for other in unique if other != name]
    return None, unique


def _has_fractions(values: np.ndarray) -> bool:
    return bool((np.floor(values) < values).any())


def _could_count(name: str, whole_numbers: np.ndarray) -> bool:
    """A quick test that spares most measurements the counting of their values."""
    if _COUNTER_NAME.search(name):
        return True
    least, most = whole_numbers.min(), whole_numbers.max()
    if _YEARS[0] <= least and most <= _YEARS[1]:
        return False
    return 1 / _FEW_ROWS <= (most - least + 1) / len(whole_numbers) <= 1 / _NEARLY_ALL
