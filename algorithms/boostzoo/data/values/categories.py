"""Finding a value among known categories, however another program has since written it."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal, InvalidOperation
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
        if isinstance(value, Real) and (equal := self._by_number.get(_as_number(value))):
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
        return self._grouped_by(_loosely)

    @cached_property
    def _by_number(self) -> dict[Decimal | None, list[int]]:
        positions = self._grouped_by(_as_number)
        positions.pop(None, None)
        return positions

    def _grouped_by(self, key: Callable[[Any], Any]) -> dict[Any, list[int]]:
        positions = defaultdict(list)
        for position, value in enumerate(self._known):
            positions[key(value)].append(position)
        return positions


def _as_number(value: Any) -> Decimal | None:
    """Exact, since codes can be too long for a float."""
    try:
        number = Decimal(str(value).replace(",", "."))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _loosely(value: Any) -> str:
    text = spelled(value).casefold()
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text
