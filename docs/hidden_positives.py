"""What one round of checked rows recovers when a third of the positives are labelled negative.

It writes the means over ten seeds to results/hidden-positives.csv.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from boostbench.data.loading import load
from boostbench.data.noise import Noise
from boostbench.data.splits import Split
from boostzoo import NoiseAwareBoost

TABLES, SEEDS, CHECKED = ["adult", "credit-g", "sick"], 10, 200
SPLIT, HIDING = Split(most_train=5000), Noise(kind="one-way", rate=1 / 3)


def one_round(data, seed):
    train, test = SPLIT.rows(data, seed)
    X, truth, positive = data.rows(train), data.y[train], np.bincount(data.y).argmin()
    given = HIDING.apply(data, train, seed)[0]
    first = NoiseAwareBoost(random_state=seed).fit(X, given)
    chances = first.rows_to_check(CHECKED, seed)
    checks = {"true_labels": {row: truth[row] for row in chances}, "check_chances": chances}
    model = NoiseAwareBoost(random_state=seed).fit(X, given, **checks)

    hidden = np.mean(given[truth == positive] != positive)
    estimate = model.noise_matrix_[positive, 1 - positive]
    share = np.mean(data.y[test] == positive)
    before, after = (m.predict_proba(data.rows(test))[:, positive].mean() for m in (first, model))
    return {
        "Hidden, %": 100 * hidden,
        "Estimated, %": 100 * estimate,
        "Off by, points": 100 * abs(estimate - hidden),
        "Positives, %": 100 * share,
        "Predicted unchecked, %": 100 * before,
        "Predicted checked, %": 100 * after,
        "Off by, % of the share": 100 * abs(after / share - 1),
    }


means = {
    name: pd.DataFrame(one_round(load(name), seed) for seed in range(SEEDS)).mean()
    for name in TABLES
}
path = Path(__file__).parent / "results/hidden-positives.csv"
pd.DataFrame(means).T.to_csv(path, index_label="Data", float_format="%.1f")
