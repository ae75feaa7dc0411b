"""One colour and marker per booster, in every figure and in MLflow."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

# Okabe and Ito's colours, then some of Paul Tol's. Both sets suit colour-blind readers, and
# markers repeat the distinction.
_FIXED = {
    "noise-aware": ("#882255", "*"),
    "samme": ("#0072B2", "o"),
    "adaboost-mh": ("#E69F00", "s"),
    "sm-boost": ("#009E73", "^"),
    "martiboost": ("#CC79A7", "D"),
    "class-weighted": ("#D55E00", "v"),
    "sample-weighted": ("#56B4E9", "P"),
    "plain-ensemble": ("#000000", "X"),
}
_SPARE = [("#332288", "<"), ("#999933", ">"), ("#44AA99", "p"), ("#888888", "h"), ("#117733", "d")]

Looks = dict[str, dict[str, Any]]


def looks(boosters: Iterable[str]) -> Looks:
    names = list(boosters)
    spare = cycle(_SPARE + [look for name, look in _FIXED.items() if name not in names])
    chosen = {name: _FIXED.get(name) or next(spare) for name in names}
    return {name: {"color": colour, "marker": marker} for name, (colour, marker) in chosen.items()}
