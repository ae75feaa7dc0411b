"""What splits by subset gain over cuts in the order of the codes, on the arena's tables.

It writes the test error with the former over that with the latter to results/categories.csv.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

from boostbench.data.loading import load
from boostbench.planning import plugins
from boostbench.planning.config import Params
from boostbench.validation import read_yaml

DOCS = Path(__file__).parent
ARENA = read_yaml(Params, DOCS.parent / "params.yaml").profiles["arena"]
BOOSTERS, SEEDS = ["samme", "adaboost-mh", "sm-boost"], 3


def errors(booster, data, seed):
    """With the kinds of the columns, and with their codes alone."""
    train, test = ARENA.split.rows(data, seed)
    model = plugins.build(booster, {"random_state": seed, "n_jobs": 1})
    for rows in data.rows, data.X.__getitem__:
        yield 1 - model.fit(rows(train), data.y[train]).score(rows(test), data.y[test])


ratios = {booster: [] for booster in BOOSTERS}
for own in ARENA.datasets:
    if (data := load(own.path)).columns and data.columns.n_categories.any():
        for booster, found in ratios.items():
            subsets, cuts = np.mean([[*errors(booster, data, seed)] for seed in range(SEEDS)], 0)
            found.append(subsets / cuts)
rows = [
    (booster, f"{gmean(found):.3f}", f"{np.less(found, 1).sum()} of {len(found)}")
    for booster, found in ratios.items()
]
table = pd.DataFrame(rows, columns=["Booster", "Error, by geometric mean", "Tables that gain"])
table.to_csv(DOCS / "results/categories.csv", index=False)
