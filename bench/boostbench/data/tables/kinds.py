"""Fitting one column: what its training cells hold, and how they are written."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boostbench.data.own import Reading
from boostbench.data.tables import dates
from boostzoo.data.columns import Column
from boostzoo.data.values import cells, numbers, times
from boostzoo.data.values.times import DateStyle

_SIGNS_OF_ORDER = (*b"0123456789", b"true", b"false")
_VOTERS = 20  # cells that say which kind to try; all cells then have to bear it out
_STRAY_SHARE = 0.1  # up to this, other text among numbers is a mistake, and not categories
_FEW_WORDS = 3  # and so is any amount of this many different words,
_FEW_NUMBERS = 10  # unless the numbers are as few as codes are


class Fitted(NamedTuple):
    column: Column
    values: np.ndarray


@dataclass(frozen=True)
class Doubtful:
    """A column of numbers such as 1.250, which the other columns may settle."""

    column: Column
    texts: pa.Array
    position: int  # of one such number


class ColumnFitter:
    """Fits the columns of one table in turn, and notes the decimal marks that they show."""

    def __init__(self, how: Reading, rows: np.ndarray) -> None:
        self.how, self.rows = how, rows
        self.gaps = (*cells.GAPS, *how.missing)
        self.shown_marks: set[str] = set()

    def fit(self, name: str, given: pa.Array | pa.ChunkedArray) -> Fitted | Doubtful:
        if pa.types.is_nested(given.type):
            raise ValueError(f"Column {name!r} holds lists or records. Give it as --drop.")
        values = cells.to_cells(given)
        if pa.types.is_dictionary(given.type):  # it declares "None" or "-" if they are categories
            return categories(name, values, tuple(self.how.missing))
        if name in self.how.categories:
            return categories(name, values, self.gaps)
        style = DateStyle(self.how.date_format, latest_year=self.how.latest_year)
        column = Column(name, gaps=self.gaps, decimal=self.how.decimal, dates=style)
        if cells.is_text(values):
            return self._fit_text(column, values)
        if pa.types.is_temporal(values.type):
            is_date = pa.types.is_timestamp(values.type) or pa.types.is_date(values.type)
            column = replace(column, kind="date" if is_date else "time")
        elif not cells.is_numeric(values):
            return categories(name, values, self.gaps)
        elif style.format and self._in_date_format(texts := values.cast(pa.string())):
            return self._dates(column, texts)
        return Fitted(column, column.read(values)[0])

    def settle(self, doubtful: Doubtful, separator: str | None) -> Fitted:
        column, texts = doubtful.column, doubtful.texts
        example, mark = texts[doubtful.position].as_py(), self.table_mark(separator)
        # Commas between values speak for a decimal point, but hardly for commas in thousands.
        if mark is None or ("," in example and not self.shown_marks):
            problem = "could have decimals or thousands. Give --decimal"
            raise self._question(column, texts, doubtful.position, problem)
        column = replace(column, decimal=mark)
        return _as_numbers(column, texts, column.parse(texts))

    def table_mark(self, separator: str | None) -> str | None:
        """The decimal mark of columns that show none, if the rest of the file leaves no doubt."""
        marks = self.shown_marks or ({"."} if separator == "," else set())
        if len(marks) != 1 or (separator == ";" and "." in marks):
            return None
        return next(iter(marks))

    def _fit_text(self, column: Column, written: pa.Array) -> Fitted | Doubtful:
        if self._in_date_format(written):
            return self._dates(column, written)
        # Most columns are bare numbers or words, and take one of these quick ways.
        if fitted := self._plain_numbers(column, written):
            return fitted
        if _is_all_words(written):
            return categories(column.name, written, self.gaps)
        texts = cells.without_gaps(written, self.gaps)
        if fitted := self._plain_numbers(column, texts):
            return fitted
        return self._fit_any_text(column, texts)

    def _fit_any_text(self, column: Column, texts: pa.Array) -> Fitted | Doubtful:
        sample = cells.sample(texts)
        if _most(sample, times.looks_like_date):
            return self._dates(column, texts)
        fitted: Fitted | Doubtful | None
        if _most(sample, times.CLOCK.match):
            fitted = self._parsed(replace(column, kind="time"), texts)
        else:
            fitted = self._numbers(column, texts, sample)
        return fitted or categories(column.name, texts, self.gaps)

    def _plain_numbers(self, column: Column, texts: pa.Array) -> Fitted | None:
        mark = column.decimal or numbers.shown_mark(texts)
        if mark is None and numbers.has_marks(texts):
            return None
        if (values := numbers.plain_numbers(texts, mark or ".")) is None:
            return None
        return self._with_mark(replace(column, decimal=mark), texts, values)

    def _numbers(
        self, column: Column, texts: pa.Array, sample: list[str]
    ) -> Fitted | Doubtful | None:
        units = Counter(unit for text in sample if (unit := numbers.unit_of(text)) is not None)
        if sample and not units:
            return None
        mark = column.decimal or numbers.shown_mark(texts)
        column = replace(column, decimal=mark or ".", unit=_usual_unit(units))
        if not (fitted := self._parsed(column, texts)):
            return None
        column = replace(column, decimal=mark)
        if mark is None and numbers.has_marks(texts) and len(unread := column.read(texts)[1]):
            return Doubtful(column, texts, unread[0])
        return self._with_mark(column, texts, fitted.values)

    def _with_mark(self, column: Column, texts: pa.Array, values: np.ndarray) -> Fitted:
        if column.decimal:
            self.shown_marks.add(column.decimal)
        return _as_numbers(column, texts, values)

    def _parsed(self, column: Column, texts: pa.Array) -> Fitted | None:
        """None if the column has too much else in it to be of that kind."""
        values = column.parse(texts)
        if not len(strays := cells.unread(texts, values)):
            return Fitted(column, values)
        is_little = len(strays) <= _STRAY_SHARE * (len(texts) - texts.null_count)
        is_words = pc.count_distinct(texts.take(strays)).as_py() <= _FEW_WORDS
        if (is_little or is_words) and len(np.unique(values[~np.isnan(values)])) > _FEW_NUMBERS:
            raise ValueError(
                f"Column {column.name!r} holds {column.kind}s, but row {self.rows[strays[0]]} has "
                f"{texts[strays[0]].as_py()!r}. Correct it, give that value as --missing, or give "
                "the column as --categories."
            )
        return None

    def _in_date_format(self, texts: pa.Array) -> bool:
        stated = self.how.date_format
        return dates.most_are_in(stated, cells.without_gaps(texts, self.gaps)) if stated else False

    def _dates(self, column: Column, texts: pa.Array) -> Fitted:
        texts = cells.without_gaps(texts, self.gaps)
        try:
            style, values = dates.fit(texts, column.dates)
        except dates.UnclearDate as unclear:
            raise self._question(column, texts, unclear.position, unclear.problem) from None
        return Fitted(replace(column, kind="date", dates=style), values)

    def _question(self, column: Column, texts: pa.Array, position: int, problem: str) -> ValueError:
        where = f"In column {column.name!r}, row {self.rows[position]}"
        return ValueError(f"{where}, {texts[position].as_py()!r} {problem}.")


def categories(name: str, values: pa.Array, gaps: tuple[str, ...]) -> Fitted:
    """In sorted order, which depends on neither the format nor the order of the rows."""
    positions, found = cells.distinct_values(values)
    texts = [cells.spelled(value) for value in found]
    blanks = {"", *gaps}
    known = sorted(text for text in dict.fromkeys(texts) if text not in blanks)
    codes = {text: code for code, text in enumerate(known)}
    encoded = cells.spread([codes.get(text, np.nan) for text in texts], positions)
    return Fitted(Column(name, "category", tuple(known), gaps), encoded)


def _as_numbers(column: Column, texts: pa.Array, values: np.ndarray) -> Fitted:
    if column.decimal == "," and b"," not in (content := cells.all_bytes(texts)):
        column = replace(column, thousands_by_points=b"." in content)
    return Fitted(column, column.without_gap_codes(values))


def _is_all_words(texts: pa.Array) -> bool:
    """Letters beyond ASCII may be full-width digits, and the words may be true and false."""
    content = cells.all_bytes(texts).lower()
    return content.isascii() and not any(sign in content for sign in _SIGNS_OF_ORDER)


def _most(sample: list[str], test: Callable[[str], object]) -> bool:
    few = sample[:: len(sample) // _VOTERS + 1]
    return 2 * sum(1 for text in few if test(text)) > len(few)


def _usual_unit(units: Counter[str]) -> str:
    """One that most cells have. A currency may also be left off most."""
    for unit, count in units.most_common():
        if unit and (2 * count > units.total() or re.fullmatch(numbers.CURRENCY, unit)):
            return unit
    return ""
