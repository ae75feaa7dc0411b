"""LightGBM as a peer."""

from collections.abc import Iterator, Sequence
from dataclasses import field
from itertools import accumulate, pairwise
from typing import Any, ClassVar

import numpy as np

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

_SAMPLED = {"learning_rate": 0.05, "feature_fraction": 0.6}
_BAGGED = {"bagging_fraction": 0.8, "bagging_freq": 1}
_RANDOM_CUTS = {"extra_trees": True, "min_data_in_leaf": 5, "lambda_l2": 1}
_SMALL_CATEGORIES = {"min_data_per_group": 10, "cat_smooth": 5}


class LightGBMLibrary(Library):
    portfolio: ClassVar[list[Settings]] = [
        _SAMPLED | {"num_leaves": 24},
        _SAMPLED | _RANDOM_CUTS | {"num_leaves": 4, "learning_rate": 0.1},
        _SAMPLED | _RANDOM_CUTS | _SMALL_CATEGORIES | {"num_leaves": 15},
        _SAMPLED | _BAGGED | _SMALL_CATEGORIES | {"num_leaves": 63, "min_data_in_leaf": 5},
    ]

    def train(
        self, settings: Settings, rounds: int, seed: int, rows: Rows, stop: EarlyStopping | None
    ) -> Fitted:
        import lightgbm

        params: Settings = {"objective": "binary"}
        if self.n_classes > 2:
            params = {"objective": "multiclass", "num_class": self.n_classes}
        params |= {"seed": seed, "verbosity": -1, "num_threads": self.threads}
        # Left to itself it times two layouts and takes the faster, so results would vary.
        params |= {"force_col_wise": True, "deterministic": True}
        params |= {"early_stopping_round": stop.patience if stop else 0}
        categories = np.flatnonzero(self.categorical).tolist()
        data = lightgbm.Dataset(rows.X, rows.y, weight=rows.weights, categorical_feature=categories)
        checked = [data.create_valid(*stop.rows)] if stop else None
        model = lightgbm.train(params | settings, data, rounds, valid_sets=checked)
        return Fitted(model, model.best_iteration or model.current_iteration())

    def margins(self, model: Any, X: Any, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        return accumulate(
            model.predict(X, start, stop - start, raw_score=True, num_threads=self.threads)
            for start, stop in pairwise([0, *rounds])
        )


class LightGBM(TunedPeer):
    """LightGBM, tuned on held-out rows. Parameters are those of `TunedPeer`."""

    library = LightGBMLibrary
    requires: ClassVar[dict[str, str]] = {"lightgbm": INSTALL_PEERS}


@parameters
class DefaultLightGBM(LibraryPeer):
    """LightGBM with its plain defaults."""

    n_estimators: int = field(default=100, kw_only=False)

    library = LightGBMLibrary
    requires: ClassVar[dict[str, str]] = LightGBM.requires
