"""CatBoost as a peer."""

from collections.abc import Iterator, Sequence
from dataclasses import field
from itertools import accumulate, pairwise
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from boostzoo.base import parameters
from boostzoo.peers.library import (
    INSTALL_PEERS,
    EarlyStopping,
    Library,
    LibraryPeer,
    Rows,
    Settings,
)
from boostzoo.peers.peer import Fitted
from boostzoo.peers.tuned import TunedPeer

# Its statistics of a category are taken for each class. With 19 classes, that makes a round on
# small categories eighty times slower than one-hot.
_ONE_HOT = {"learning_rate": 0.08, "one_hot_max_size": 16}


class CatBoostLibrary(Library):
    portfolio: ClassVar[list[Settings]] = [
        _ONE_HOT | {"one_hot_max_size": 8},
        _ONE_HOT | {"depth": 3, "l2_leaf_reg": 5, "learning_rate": 0.12},
        _ONE_HOT | {"depth": 5, "rsm": 0.3, "random_strength": 3},
        _ONE_HOT | {"depth": 8, "rsm": 0.5, "l2_leaf_reg": 1, "border_count": 128},
    ]

    def train(
        self, settings: Settings, rounds: int, seed: int, rows: Rows, stop: EarlyStopping | None
    ) -> Fitted:
        from catboost import CatBoostClassifier

        model = CatBoostClassifier(
            rounds,
            random_seed=seed,
            thread_count=self.threads,
            early_stopping_rounds=stop.patience if stop else None,
            allow_writing_files=False,
            verbose=False,
            **settings,
        )
        model.fit(self._pool(*rows), eval_set=self._pool(*stop.rows) if stop else None)
        return Fitted(model, model.tree_count_)

    def margins(self, model: Any, X: Any, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        pool = self._pool(X)
        return accumulate(
            model.predict(pool, "RawFormulaVal", start, stop, self.threads)
            for start, stop in pairwise([0, *rounds])
        )

    def _pool(self, X: np.ndarray, y: Any = None, weights: Any = None) -> Any:
        """CatBoost takes categories as whole numbers, and a gap as one more of them."""
        from catboost import Pool

        frame, categories = pd.DataFrame(X), np.flatnonzero(self.categorical).tolist()
        frame = frame.fillna(dict.fromkeys(categories, -1)).astype(dict.fromkeys(categories, int))
        return Pool(frame, y, cat_features=categories, weight=weights, thread_count=self.threads)


class CatBoost(TunedPeer):
    """CatBoost, tuned on held-out rows. Parameters are those of `TunedPeer`."""

    library = CatBoostLibrary
    requires: ClassVar[dict[str, str]] = {"catboost": INSTALL_PEERS}


@parameters
class DefaultCatBoost(LibraryPeer):
    """CatBoost with its plain defaults."""

    n_estimators: int = field(default=1000, kw_only=False)

    library = CatBoostLibrary
    requires: ClassVar[dict[str, str]] = CatBoost.requires
