"""What is worth knowing of a data set once it has been read."""

import numpy as np

from boostbench.data import catalogue
from boostbench.data.catalogue import Shape
from boostbench.data.dataset import Dataset
from boostbench.schema import Model


class Facts(Model):
    """What the later stages know of a data set."""

    hash: str
    credit: str
    shape: Shape
    classes: list[str]
    warnings: list[str]


def describe(name: str, data: Dataset) -> Facts:
    return Facts(
        hash=data.hash(),
        credit=catalogue.entry(name).credit,
        shape=shape_of(data),
        classes=data.classes.tolist(),
        warnings=_warnings(data),
    )


def shape_of(data: Dataset) -> Shape:
    test = len(data.y) - data.n_train
    return Shape(train=data.n_train, test=test, features=data.X[0].size, classes=len(data.classes))


def _warnings(data: Dataset) -> list[str]:
    train, test = data.split(seed=0, fold=None)
    which = "" if data.has_test_rows else " in the first seed's split"
    seen = {data.X[row].tobytes() for row in train}
    warnings = []
    if repeats := sum(data.X[row].tobytes() in seen for row in test):
        warnings.append(
            f"{repeats:,} of {len(test):,} test rows{which} repeat a training row, which flatters "
            "boosters that memorise."
        )
    if data.has_test_rows and len(test) < 500:
        warnings.append(f"With {len(test)} test rows, each is worth {100 / len(test):.2f} points.")
    if unmet := np.setdiff1d(data.y[test], data.y[train]).tolist():
        warnings.append(f"No training row{which} has class {', '.join(data.classes[unmet])}.")
    return warnings
