"""A line of a sample, and the chances that the lines of all its rounds have together."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

ROW, PART, CHANCE, ROW_HASH, TRUE_LABEL = "row", "part", "chance", "row_hash", "true_label"
COLUMNS = ROW, PART, CHANCE, ROW_HASH, TRUE_LABEL
_STAMP = re.compile(r"h([0-9a-f]{12})-([0-9a-f]{6})-([1-9]\d*)-([1-9]\d*)")


class Stamp(NamedTuple):
    """What `row_hash` holds. Each line has it all, so lines can be sorted, deleted and joined."""

    row: str  # a hash of the row's cells
    data: str  # and of all rows'
    round: int  # of checking, from 1
    drawn: int  # rows, in that round

    def __str__(self) -> str:
        return f"h{self.row}-{self.data}-{self.round}-{self.drawn}"  # never taken for a number

    @classmethod
    def parse(cls, text: str) -> "Stamp":
        if not (found := _STAMP.fullmatch(text.lower())):
            raise ValueError(f"{text!r} is no {ROW_HASH} that `boostbench audit` wrote.")
        return cls(found[1], found[2], int(found[3]), int(found[4]))


class Line(NamedTuple):
    position: int  # in the data set
    true: int  # its class
    chance: float | None  # of being drawn in its round; None for a row that was picked by hand
    stamp: Stamp

    @property
    def round(self) -> int:
        """0 for a row that was picked by hand."""
        return 0 if self.chance is None else self.stamp.round


def combined_chances(answered: list[Line]) -> np.ndarray:
    """One over each is the number of rows that the line stands for.

    A round is drawn from the rows not yet checked. So each round gives an unbiased total, in which
    the rows checked before it stand for themselves, and the rounds' totals are averaged by their
    size (Des Raj, 1956). Rows left unanswered are taken to have been skipped at random.
    """
    rounds = np.array([line.round for line in answered])
    counts, weights, so_far = Counter(rounds.tolist()), np.ones(len(answered)), 0
    for number in sorted(counts.keys() - {0}):
        own = [line for line in answered if line.round == number]
        chances = np.array([_chance_of_an_answer(line, len(own)) for line in own])
        so_far += len(own)
        share = max(len(own) / so_far, chances.max())  # no row stands for less than itself
        weights[rounds < number] = (1 - share) * weights[rounds < number] + share
        weights[rounds == number] = share / chances
    return np.minimum(1 / weights, 1)


def _chance_of_an_answer(line: Line, n_answered: int) -> float:
    assert line.chance is not None
    return min(1, line.chance * n_answered / line.stamp.drawn)
