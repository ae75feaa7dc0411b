"""One colour and marker per booster, in every figure and in MLflow."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

# The first colours are Okabe and Ito's, which suit colour-blind readers. No sixteen do, so markers
# repeat the distinction. Each shows on white and on black.
_FIXED = {
    "noise-aware": ("#A0275F", "*"),
    "samme": ("#0072B2", "o"),
    "adaboost-mh": ("#E69F00", "s"),
    "sm-boost": ("#009E73", "^"),
    "martiboost": ("#CC79A7", "D"),
    "noise-aware-nets": ("#E6194B", "p"),
    "class-weighted": ("#D55E00", "v"),
    "sample-weighted": ("#56B4E9", "P"),
    "plain-ensemble": ("#666666", "X"),
}
_SPARE = [
    ("#6A4FE0", "<"),
    ("#999933", ">"),
    ("#8C510A", "h"),
    ("#00C2C7", "d"),
    ("#66C21F", "x"),
    ("#F032E6", "+"),
    ("#AAAAAA", "1"),
]

Looks = dict[str, dict[str, Any]]


def looks(boosters: Iterable[str]) -> Looks:
    names = list(boosters)
    spare = cycle(_SPARE + [look for name, look in _FIXED.items() if name not in names])
    chosen = {name: _FIXED.get(name) or next(spare) for name in names}
    return {name: {"color": colour, "marker": marker} for name, (colour, marker) in chosen.items()}
