"""The result store: for each result, a JSON file and its predictions. MLflow and the report
are views of it."""

import json
import re
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from boostbench.data.facts import Facts
from boostbench.errors import UserError
from boostbench.files import digest, write_atomically
from boostbench.planning.cells import Cell
from boostbench.planning.fingerprint import releases
from boostbench.validation import Model

FORMAT = 3
_NETWORKS_OF_FORMAT_1 = ("class-weighted", "sample-weighted", "plain-ensemble")


class Environment(Model):
    device: str
    hardware: str
    threads: int
    python: str
    libraries: dict[str, str]
    git_commit: str | None


class Result(Model):
    """docs/results.md describes each field."""

    format: Literal[1, 2, 3] = 3
    key: str
    cell: dict[str, Any]  # as planned then; a plain record, so that it outlives changes to `Cell`
    data_hash: str
    environment: Environment
    finished: float
    params: dict[str, Any]
    noise_rate: float
    selection: list[dict[str, Any]]
    selection_seconds: float
    stop_reason: str | None
    curve: dict[str, list[float]]
    details: dict[str, Any] = {}  # from format 2
    history: dict[str, list[float | None]] = {}  # from format 3; before, it was part of `curve`
    outcomes: str | None = None  # before format 3, in place of the predictions

    @staticmethod
    def upgraded_cell(cell: dict[str, Any]) -> Cell:
        lacking_in_format_1 = {
            "rounds": cell["params"].get("n_estimators"),
            "networks": cell["booster"] in _NETWORKS_OF_FORMAT_1,
        }
        return Cell.model_validate(lacking_in_format_1 | cell)

    @property
    def planned(self) -> Cell:
        return self.upgraded_cell(self.cell)

    @property
    def predictions(self) -> str | None:
        """The name of their file, beside this result's."""
        return f"{self.id}.npz" if self.format >= 3 else None

    @property
    def id(self) -> str:
        return result_id(self.key, self.environment.device, self.environment.libraries)

    @property
    def fit_seconds(self) -> float:
        return self.curve["fit_seconds"][-1]


def result_id(key: str, device: str, libraries: dict[str, str]) -> str:
    return f"{key}-{device}-{digest(libraries)[:8]}"


def model_path(folder: Path, cell: Cell, key: str, about: Facts) -> Path:
    """A model also holds how its columns are read, which can change while its result does not."""
    words = re.sub(r"[^\w.-]+", "-", cell.title.replace("%", "pct"))
    return folder / "models" / f"{words[:200]}-{digest(key, about.columns_hash)[:8]}.pickle"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(folder.glob("*-*.json")):
            self._files[path.stem.partition("-")[0]].append(path)

    def save(self, result: Result, predictions: bytes) -> None:
        """The JSON goes last, so that it vouches for the predictions."""
        path = self.folder / f"{result.id}.json"
        write_atomically(path.with_suffix(".npz"), predictions)
        write_atomically(path, result.model_dump_json(exclude={"outcomes"}))
        self._files[result.key].append(path)

    def results(self, key: str) -> list[Result]:
        return [result for path in self._files[key] if (result := read(path))]

    def has(self, cell: Cell, key: str, device: str) -> bool:
        """Whether training `cell` on `device` can be skipped."""
        return any(
            _stands(result, cell) and result.environment.device in (device, "cuda")
            for result in self.results(key)
        )

    def best(self, cell: Cell, key: str) -> Result | None:
        """The result to show, which may come from another machine."""
        return max(self.results(key), key=lambda r: (_stands(r, cell), r.finished), default=None)


def _stands(result: Result, cell: Cell) -> bool:
    """Work brought back from a GPU stands whatever its libraries: redoing it could take days."""
    if result.environment.device == "cuda":
        return cell.device != "cpu" and result.cell.get("gpu_code") == cell.gpu_code
    same_libraries = releases(result.environment.libraries) == releases(cell.libraries)
    return cell.device != "cuda" and same_libraries


def read(path: Path) -> Result | None:
    """None for a file cut short in copying, so that its cell is trained again."""
    content = path.read_bytes()
    try:
        result = Result.model_validate_json(content)
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            return None
        raise UserError(
            f"{path} has result format {json.loads(content).get('format')}, or was edited. This "
            f"release reads formats up to {FORMAT}. Upgrade it, or delete the file to retrain."
        ) from None
    if result.predictions and not zipfile.is_zipfile(path.with_name(result.predictions)):
        return None
    return result
