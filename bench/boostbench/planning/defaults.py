"""What `boostbench run` compares when it is not told, and the sentences that say so."""

from typing import Any, NamedTuple

import numpy as np

from boostbench.data.catalogue import Source
from boostbench.data.dataset import Dataset
from boostbench.data.loading import load
from boostbench.data.splits import Split
from boostbench.errors import UserError
from boostbench.planning import plugins

OURS = ["noise-aware", "samme", "adaboost-mh", "sm-boost"]
LIBRARIES = ["lightgbm", "xgboost", "catboost", "sklearn-hgb", "lightgbm-cleanlab"]
NETWORKS = ["class-weighted", "sample-weighted", "plain-ensemble"]
HEADS = ["noise-aware-nets", *NETWORKS]  # for the features of images
QUICK_TRAINING_ROWS = 8_000
_ON_FEATURES = {"estimator": "head", "weight_decay": 2e-3}
_RARE = 0.3  # of an even share: 15% of the rows with two classes, and 3% with ten
_LEAST_ROWS = 5  # a class with fewer cannot carry a metric
_FOLDS = 3


class Default(NamedTuple):
    settings: dict[str, Any]  # of a profile
    said: str = ""


def noise_aware(data: Dataset) -> str:
    """Trees are slow on hundreds of dense features and many classes, and small networks not."""
    return "noise-aware-nets" if data.backbone or data.streamed else "noise-aware"


def params(booster: str, embedded: bool) -> dict[str, Any]:
    """Those that every command gives a booster, so that it is fitted as it was compared."""
    return dict(_ON_FEATURES) if embedded and booster in HEADS else {}


def named(boosters: list[str], sources: dict[str, Source]) -> Default:
    embedded = all(source.embed for source in sources.values())
    return Default({"boosters": {name: params(name, embedded) for name in boosters}})


def contestants(sources: dict[str, Source], thorough: bool) -> Default:
    if all(source.streamed for source in sources.values()):
        return Default({"boosters": NETWORKS})
    tuned = {name: {} if thorough else {"search": False} for name in [*LIBRARIES, "linear"]}
    boosters: dict[str, Any] = {name: {} for name in OURS}
    boosters |= tuned | {"commonest-class": {}}
    if all(source.embed for source in sources.values()):
        heads = {name: params(name, embedded=True) for name in HEADS}
        if not thorough:
            linear = {name: {"search": False} for name in ("linear", "linear-cleanlab")}
            said = "To be quick, only small networks and linear models run. --thorough adds trees."
            return Default({"boosters": heads | linear | {"commonest-class": {}}}, said)
        boosters = heads | boosters | {"linear-cleanlab": {}}
    if thorough:
        return Default({"boosters": boosters}, "Each library is tuned over its portfolio.")
    settings: dict[str, Any] = {"boosters": boosters}
    cuts = "each library has one setting"
    if any(load(name, source).n_train > QUICK_TRAINING_ROWS for name, source in sources.items()):
        settings |= {"split": {"most_train": QUICK_TRAINING_ROWS}}
        cuts += f", and a fit trains on at most {QUICK_TRAINING_ROWS:,} rows"
    return Default(settings, f"To be quick, {cuts}. --thorough tunes them, on all the rows.")


def conditions(sources: dict[str, Source]) -> Default:
    recorded = [name for name, source in sources.items() if source.has_recorded_labels]
    return Default({"noise": [0, 0.2], "noise_by_dataset": dict.fromkeys(recorded, "recorded")})


def repeats(sources: dict[str, Source]) -> Default:
    """Random splits would leave a third of the checked rows unscored."""
    if all(s.checked and not (s.has_test_rows or s.options.get("time")) for s in sources.values()):
        said = f"With {_FOLDS} folds, each checked row scores one fit and trains the others."
        return Default({"seeds": 1, "folds": _FOLDS}, said)
    return Default({})


def metric(sources: dict[str, Source], boosters: list[str]) -> Default:
    """Error rewards ignoring a rare class."""
    if len(sources) > 1:
        return Default({})
    ((name, source),) = sources.items()
    data = load(name, source)
    counts = np.bincount(data.y)
    rarest = np.where(counts >= _LEAST_ROWS, counts, len(data.y)).argmin()
    share, test = counts[rarest] / len(data.y), Split().rows(data, seed=0)[1]
    if counts[rarest] < _LEAST_ROWS or share * len(counts) >= _RARE or not np.ptp(data.y[test]):
        return Default({})
    chosen, title = "auc", "AUC"
    if not all(map(_gives_probabilities, boosters)):
        chosen, title = "balanced-error", "balanced error"
    said = (
        f"The rarest class has {100 * share:.2g}% of the rows, so boosters are ranked by {title} "
        "and not by error. --metric chooses another."
    )
    return Default({"metric": chosen}, said)


def _gives_probabilities(booster: str) -> bool:
    try:
        return hasattr(plugins.booster_class(booster)(), "predict_proba")
    except (UserError, TypeError):  # the plan will say what is wrong with it
        return True
