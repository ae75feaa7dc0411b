"""Models pickled by release 0.2, brought up to date."""

from typing import Any

import numpy as np

from boostzoo.data.columns import Column, Columns
from boostzoo.nets.scaling import Scaler, input_shape
from boostzoo.network_booster import NetworkBooster
from boostzoo.peers.library import LibraryPeer
from boostzoo.peers.peer import Fitted, Peer
from boostzoo.peers.tuned import TunedPeer
from boostzoo.saved.trees_1 import upgrade_trees
from boostzoo.trees.placement import OnTrees

_BOOSTERS = "adaboost_mh class_weighted martiboost plain_ensemble samme sample_weighted softmax"
_MODULES = {f"boostzoo.{name}": f"boostzoo.boosters.{name}" for name in _BOOSTERS.split()} | {
    "boostzoo.nets.borrowed": "boostzoo.nets.model_zoos",
    "boostzoo.noise_aware": "boostzoo.boosters.noise_aware.booster",
    "boostzoo.outside": "boostzoo.trees.sklearn_learner",
    "boostzoo.trees.views": "boostzoo.boosters.noise_aware.views",
}


def new_place(module: str, name: str) -> tuple[str, str]:
    return _MODULES.get(module, module), name


def upgrade(model: Any) -> None:
    """In place. The model predicts as it did, so its categories stay ranks."""
    _upgrade_columns(model)
    model.image_bits_ = 16  # it scaled such images by all their bits
    if isinstance(model, Peer):
        _upgrade_peer(model)
    if isinstance(model, NetworkBooster):
        _upgrade_networks(model)
    if isinstance(model, OnTrees):
        upgrade_trees(model)


def _upgrade_columns(model: Any) -> None:
    """It kept the categories only, and took any other column as a number or a date, as given."""
    categories = vars(model).pop("categories_")
    model.columns_ = None
    if categories or hasattr(model, "feature_names_in_"):
        names = getattr(model, "feature_names_in_", range(model.n_features_in_))
        model.columns_ = Columns(
            tuple(
                Column(str(name), "category", tuple(categories[position]))
                if position in categories
                else Column(str(name), "number")
                for position, name in enumerate(names)
            )
        )


def _upgrade_networks(model: Any) -> None:
    held, shape = vars(model), input_shape(model.n_features_in_, model.image_shape_)
    model.scaler_ = Scaler(shape, held.pop("mean_"), held.pop("scale_"), held.pop("streamed_"))


def _upgrade_peer(model: Any) -> None:
    model.preprocessor_ = vars(model).pop("imputer_")
    if isinstance(model, LibraryPeer):
        model.model_ = [Fitted(model.model_, len(model.history_))]
        model.categorical_ = np.zeros(model.n_features_in_, bool)
    if isinstance(model, TunedPeer):
        del model.validation_fraction
