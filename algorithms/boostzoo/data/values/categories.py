"""Finding a value among known categories, however another program has since written it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any

from boostzoo.data.values.cells import spelled

_WHOLE = re.compile(r"(-?\d+)\.0+")  # as a column of codes is saved once it has a gap


class Categories:
    def __init__(self, known: Sequence[Any]) -> None:
        self._known = known
        self._exact = {value: position for position, value in enumerate(known)}

    def find(self, value: Any) -> int | None:
        """The position of `value`, or of the one category that it is another spelling of."""
        if (position := self._exact.get(value)) is not None:
            return position
        if isinstance(value, Real) and (equal := self._by_number.get(float(value))):
            if len(equal) > 1:
                raise ValueError(
                    f"{value} could be any of the categories {[self._known[n] for n in equal]}. "
                    "Give the column as text, as pandas.read_csv does with dtype=str."
                )
            return equal[0]
        if (position := self._exact.get(spelled(value))) is not None:
            return position
        alike = self._by_spelling.get(_loosely(value), [])
        return alike[0] if len(alike) == 1 else None

    @cached_property
    def _by_spelling(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, value in enumerate(self._known):
            positions[_loosely(value)].append(position)
        return positions

    @cached_property
    def _by_number(self) -> dict[float, list[int]]:
        positions = defaultdict(list)
        for position, value in enumerate(self._known):
            try:
                positions[float(value)].append(position)
            except (TypeError, ValueError):
                continue
        return positions


def _loosely(value: Any) -> str:
    text = spelled(value).casefold()
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text
