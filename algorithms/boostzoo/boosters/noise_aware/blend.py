"""The experts' scores, weighed into one."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax

_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Blend:
    """What predicts after a round: so many rounds of each expert, each at a weight."""

    rounds: dict[str, int]
    weights: dict[str, float]
    offsets: np.ndarray  # for each class
    hedge: np.ndarray | None = None  # (classes, classes), that the probabilities are multiplied by


def staged_scores(
    experts: Mapping[str, Any], blends: Iterable[Blend], X: np.ndarray, threads: int
) -> Iterator[np.ndarray]:
    """The scores of each blend in turn. An expert's trees are each walked once in all."""
    sums: dict[str, np.ndarray] = {}
    summed = dict.fromkeys(experts, 0)
    for blend in blends:
        scores = np.tile(blend.offsets, (len(X), 1))
        for name, weight in blend.weights.items():
            own = sums.setdefault(name, np.zeros(scores.shape))
            if weight and summed[name] < blend.rounds[name]:
                add = partial(experts[name].add_to, start=summed[name], stop=blend.rounds[name])
                _by_blocks(add, own, X, threads)
                summed[name] = blend.rounds[name]
            scores += weight * own
        yield (
            scores
            if blend.hedge is None
            else np.log(softmax(scores, axis=1) @ blend.hedge + 1e-300)
        )


def _by_blocks(add: Any, scores: np.ndarray, X: np.ndarray, threads: int) -> None:
    def add_block(start: int) -> None:
        rows = slice(start, start + _ROWS_AT_ONCE)
        add(scores[rows], np.asfortranarray(X[rows]))

    add_block(0)  # alone, since the first packs the trees
    if len(X) > _ROWS_AT_ONCE:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(add_block, range(_ROWS_AT_ONCE, len(X), _ROWS_AT_ONCE)))
