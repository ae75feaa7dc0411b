"""`model.json`: what a model's folder says of itself. docs/models.md gives the format."""

import json
from pathlib import Path
from typing import Any, Literal

import numpy as np

from boostbench.data.dataset import Layout
from boostbench.errors import UserError
from boostbench.validation import Model, check

FORMAT = 1
FILE = "model.json"

Takes = Literal["table", "array", "images"]


class Threshold(Model):
    """With two classes, a row is `positive` if that class's probability is at least `value`."""

    positive: str
    value: float
    aim: str

    def labels(self, p: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """As positions among `classes`, which are the columns of `p`."""
        positive = classes.tolist().index(self.positive)
        return np.where(p[:, positive] >= self.value, positive, 1 - positive)


class Scores(Model):
    rows: int
    method: str
    metrics: dict[str, float]  # by their columns in errors.csv
    intervals: dict[str, tuple[float, float]]  # 95%, of those that are estimated on true labels
    recall: dict[str, float]  # by class
    precision: dict[str, float]


class Importances(Model):
    method: str
    shares: dict[str, float]  # by column, the largest first


class Card(Model):
    format: int = FORMAT
    release: str
    booster: str
    data: str
    rows: int
    checked_rows: int
    classes: list[str]
    takes: Takes
    columns: dict[str, str]  # each feature's kind; the booster's `columns_` has the rest
    id: str | None
    layout: Layout
    reading: dict[str, Any]  # the options of the fit that also hold for later files
    threshold: Threshold | None
    held_out: Scores
    test: Scores | None
    importances: Importances | None

    @classmethod
    def read(cls, folder: Path) -> "Card":
        if not (path := folder / FILE).is_file():
            raise UserError(f"{folder} is not a model's folder, as `boostbench fit` writes one.")
        try:
            content = json.loads(path.read_bytes())
            is_newer = content["format"] > FORMAT
        except (ValueError, LookupError, TypeError) as error:
            raise UserError(f"{path} is damaged: {error!r}") from None
        if is_newer:
            raise UserError(f"{folder} has format {content['format']}. Upgrade boostbench.")
        return check(cls, content, str(path))

    def write(self, folder: Path) -> None:
        (folder / FILE).write_text(self.model_dump_json(indent=2) + "\n", "utf-8")
