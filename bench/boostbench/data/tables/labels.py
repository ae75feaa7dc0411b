"""Columns of labels to classes."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from boostbench.data.formats.sheet import Sheet
from boostbench.data.own import Reading
from boostzoo.data.values import cells, numbers
from boostzoo.data.values.categories import Categories

_MOST_NUMERIC_CLASSES = 20  # beyond this, numbers are classes only if they are whole and repeat
_BLANKS = ("", "?", "#N/A")  # among words, "None" or "NA" may well be a class
_WHOLE = re.compile(r"\+?(-?(?:0|[1-9]\d*))(\.0*)?")


class Labels(NamedTuple):
    spellings: list[str]
    positions: np.ndarray  # of each row's label among them


def read(sheet: Sheet, name: str, how: Reading) -> Labels:
    positions, found = cells.distinct_values(sheet.columns[name])
    texts = [cells.spelled(value) for value in found]
    blanks = {*_BLANKS, *how.missing}
    filled = [text for text in texts if text not in {*blanks, *cells.GAPS}]
    if filled and not np.isnan(_as_numbers(filled)).any():
        blanks |= set(cells.GAPS)
    is_blank = np.array([*(text in blanks for text in texts), True])[positions]
    if len(rows := sheet.rows[is_blank]):
        more = f", nor have {len(rows) - 1:,} more rows" if len(rows) > 1 else ""
        raise ValueError(f"Row {rows[0]} has no label in column {name!r}{more}.")
    # 1 and 1.0 are one class, but 1 and 01 are two, and so are the codes 250.1 and 250.10.
    if all(wholes := [_WHOLE.fullmatch(text) for text in texts]):
        texts = [whole[1] for whole in wholes if whole]
    spellings, merged = np.unique(texts, return_inverse=True)
    return Labels(spellings.tolist(), merged[positions])


def check_are_classes(labels: Labels, name: str, last_row: int) -> None:
    counts, values = np.bincount(labels.positions), _as_numbers(labels.spellings)
    last = labels.positions[-1]
    if counts[last] == 1 and len(counts) > 2 and counts @ values == 2 * values[last] != 0:
        raise ValueError(
            f"Row {last_row} looks like totals: its {name!r} is the sum of those above. Remove it "
            "or, if that is a class, give the column as --categories."
        )
    lone_share, are_many = (counts == 1).mean(), len(counts) > _MOST_NUMERIC_CLASSES
    if np.isnan(values).any():
        kind, is_suspect = "an identifier", are_many and lone_share > 0.5
    elif (values % 1 == 0).all():
        kind, is_suspect = "a continuous number", are_many and lone_share > 0.05
    else:
        kind, is_suspect = "a continuous number", are_many or lone_share > 0.25
    if is_suspect:
        raise ValueError(
            f"The target {name!r} looks like {kind}, not a class: it has {len(counts):,} different "
            f"values in {counts.sum():,} rows. Choose another column or, if these are classes, "
            "give it as --categories."
        )


def to_classes(columns: list[Labels]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The classes, as the first column spells them, and each column as positions among those."""
    first = columns[0].spellings
    known = Categories(first)

    def respelled(text: str) -> str:
        return text if (position := known.find(text)) is None else first[position]

    spellings = [[respelled(text) for text in column.spellings] for column in columns]
    classes = sorted(set().union(*spellings))
    if not np.isnan(values := _as_numbers(classes)).any():
        classes = [classes[position] for position in np.argsort(values, kind="stable")]
    place = {text: position for position, text in enumerate(classes)}
    return np.array(classes), [
        np.array([place[text] for text in texts])[column.positions]
        for texts, column in zip(spellings, columns, strict=True)
    ]


def _as_numbers(texts: list[str]) -> np.ndarray:
    written = pa.array(texts, pa.string())
    return numbers.parse_numbers(written, numbers.shown_mark(written) or ".")
