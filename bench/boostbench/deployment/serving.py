"""A model as MLflow loads and serves it. Every saved model names this module, so it stays."""

import logging
import re
import tempfile
import warnings
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boostbench.data.formats.sheet import Sheet
from boostbench.deployment.encoding import RowEncoder
from boostbench.deployment.model import FittedModel
from boostbench.deployment.new_rows import scanned
from boostbench.planning import plugins
from boostbench.tracking import location
from boostzoo.data.columns import Column
from boostzoo.data.values.cells import to_cells

location.set_environment()

from mlflow import MlflowException, pyfunc  # noqa: E402  (it reads the environment as it loads)
from mlflow.models import ModelSignature  # noqa: E402
from mlflow.types.schema import AnyType, ColSpec, Schema, TensorSpec  # noqa: E402

_IMAGE = "image"
_UNCHANGED_NUMBER = re.compile(r"0|-?[1-9]\d{0,14}")  # by being read as a float
_log = logging.getLogger(__name__)


class Served:
    def __init__(self, model: FittedModel) -> None:
        self.model = model

    def predict(self, rows: Any, params: Any = None) -> pd.DataFrame:
        try:
            if self.model.card.takes == "images":
                return self._predict_images(rows[_IMAGE])
            X = self._encoded(rows) if self.model.card.takes == "table" else rows
            return pd.DataFrame(self.model.predict(X))
        except ValueError as error:  # the server passes on only the messages of its own errors
            raise MlflowException.invalid_parameter_value(str(error)) from None

    def _encoded(self, rows: pd.DataFrame) -> Any:
        marks = {column.name: column.decimal or "." for column in self.model.columns.features}
        columns = {name: to_cells(rows[name], mark) for name, mark in marks.items()}
        sheet = Sheet(columns, np.arange(len(rows)) + 1, self.model.card.layout.separator)
        encoder = RowEncoder(self.model)
        X = encoder.encode(sheet)
        for name, gaps in encoder.unread.items():
            _log.warning("Column %r: %d cells (%s) are read as gaps.", name, gaps.count, gaps.cause)
        return X

    def _predict_images(self, contents: pd.Series) -> pd.DataFrame:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"image {number + 1}") for number in range(len(contents))]
            for path, content in zip(paths, contents, strict=True):
                path.write_bytes(content)
            return pd.DataFrame(self.model.predict(scanned(paths, self.model)))


def _load_pyfunc(path: str) -> Served:
    """MLflow calls it by this name."""
    return Served(FittedModel.open(Path(path)))


def write_mlflow_files(model: FittedModel, folder: Path) -> None:
    """They hold the names of the columns and classes, and no example of a row."""
    first, *others = model.outputs
    outputs = Schema([ColSpec("string", first), *(ColSpec("double", name) for name in others)])
    module = plugins.booster_class(model.card.booster).__module__
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        pyfunc.save_model(
            str(folder),
            loader_module=__name__,
            signature=ModelSignature(_inputs(model), outputs),
            pip_requirements=_requirements(model),
            code_paths=[plugins.FOLDER] if module.startswith(f"{plugins.FOLDER}.") else None,
        )


def _inputs(model: FittedModel) -> Schema:
    if model.card.takes == "images":
        return Schema([ColSpec("binary", _IMAGE)])
    if model.card.takes == "array":
        shape = model.booster.image_shape_ or (model.booster.n_features_in_,)
        return Schema([TensorSpec(np.dtype(float), (-1, *shape))])
    return Schema(
        [
            ColSpec("string" if _must_stay_text(column) else AnyType(), column.name)
            for column in model.columns.features
        ]
    )


def _must_stay_text(column: Column) -> bool:
    """The server reads a CSV file with pandas, which would lose the code 01 and the German 1.250.

    Other columns take any type, since MLflow refuses a column of numbers where it expects text.
    """
    if column.kind == "category":
        texts = pd.Series(column.categories, dtype=str)
        numbers = texts[pd.to_numeric(texts, errors="coerce").notna()]
        return not all(map(_UNCHANGED_NUMBER.fullmatch, numbers))
    if column.kind == "date":
        return bool(column.dates.format)
    return column.decimal == ","


def _requirements(model: FittedModel) -> list[str]:
    """A later boostbench opens the model, but other libraries promise that of no pickle."""
    libraries = ["scikit-learn", *model.booster.requires]
    return [f"boostbench>={model.card.release}", *map(_pinned, libraries)]


def _pinned(library: str) -> str:
    try:
        return f"{library}=={version(library)}"
    except PackageNotFoundError:  # it is installed under another name, as xgboost-cpu is
        return library
