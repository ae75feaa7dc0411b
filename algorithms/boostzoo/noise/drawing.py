"""Drawing rows for a person to check, each with a known chance."""

import numpy as np

_FLOOR = 0.05  # even a row that looks right may be drawn, or its mistakes could never be counted


def draw_rows(disagreement: np.ndarray, count: int, seed: int | None) -> dict[int, float]:
    """{row: its chance}. A row's `disagreement` is one less its label's held-out probability."""
    sizes = np.sqrt(disagreement.clip(0, 1)) + _FLOOR
    chances = np.ones(len(sizes))
    if count >= len(sizes):
        return dict(enumerate(chances.tolist()))
    certain = np.zeros(len(sizes), bool)
    while True:
        chances[~certain] = sizes[~certain] * (count - certain.sum()) / sizes[~certain].sum()
        if chances.max() <= 1:
            break
        certain |= chances >= 1
        chances[certain] = 1
    # Evenly spaced marks along the shuffled chances draw exactly `count` rows.
    random = np.random.default_rng(seed)
    order = random.permutation(len(sizes))
    marks = np.searchsorted(chances[order].cumsum(), random.random() + np.arange(count))
    rows = np.sort(order.take(marks, mode="clip"))
    return dict(zip(rows.tolist(), chances[rows].tolist(), strict=True))
