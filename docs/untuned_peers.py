"""LightGBM and CatBoost with one sensible setting each, on the arena's tables as given.

The tuned peers must be at least as good. This calls the libraries directly, and writes their test
log loss to results/untuned-peers.csv.
"""

from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, Pool
from joblib import Parallel, delayed
from sklearn.metrics import log_loss

from boostbench.data.loading import load
from boostbench.planning.config import Params
from boostbench.validation import read_yaml
from boostzoo.data.folds import Splitter

DOCS = Path(__file__).parent
ARENA = read_yaml(Params, DOCS.parent / "params.yaml").profiles["arena"]
ROUNDS, PATIENCE = 2000, 50
TOO_SLOW = "catboost", "soybean"  # a hundred times slower than with one-hot categories


def five_fold_lightgbm(X, y, X_test, categories):
    fold_of, each = Splitter(X, y).folds(5, seed=0), []
    for out in (fold_of == fold for fold in range(5)):
        model = lightgbm.LGBMClassifier(
            n_estimators=ROUNDS,
            learning_rate=0.06,
            num_leaves=24,
            colsample_bytree=0.6,
            early_stopping_round=PATIENCE,
            n_jobs=1,
            verbosity=-1,
        )
        model.fit(X[~out], y[~out], eval_set=[(X[out], y[out])], categorical_feature=categories)
        each.append(model.predict_proba(X_test))
    return np.mean(each, axis=0)


def refitted_catboost(X, y, X_test, categories):
    def pool(rows, labels=None):
        frame = pd.DataFrame(rows).fillna(dict.fromkeys(categories, -1))
        return Pool(frame.astype(dict.fromkeys(categories, int)), labels, categories)

    settings = {
        "learning_rate": 0.08,
        "thread_count": 1,
        "verbose": False,
        "allow_writing_files": False,
    }
    out = Splitter(X, y).hold_out(0.2, seed=0)
    stopped = CatBoostClassifier(ROUNDS, early_stopping_rounds=PATIENCE, **settings)
    stopped.fit(pool(X[~out], y[~out]), eval_set=pool(X[out], y[out]))
    return (
        CatBoostClassifier(stopped.tree_count_, **settings)
        .fit(pool(X, y))
        .predict_proba(pool(X_test))
    )


def losses(name):
    data = load(name)
    train, test = ARENA.split.rows(data, seed=0)
    given = (
        data.X[train],
        data.y[train],
        data.X[test],
        np.flatnonzero(data.columns.n_categories).tolist(),
    )
    return {"dataset": name} | {
        library: log_loss(data.y[test], fit(*given), labels=range(len(data.classes)))
        for library, fit in [("lightgbm", five_fold_lightgbm), ("catboost", refitted_catboost)]
        if (library, name) != TOO_SLOW
    }


if __name__ == "__main__":
    names = [own.path for own in ARENA.datasets if own.path not in ARENA.noise_by_dataset]
    rows = Parallel(n_jobs=-1)(delayed(losses)(name) for name in names)
    pd.DataFrame(rows).to_csv(DOCS / "results/untuned-peers.csv", index=False, float_format="%.6g")
