"""An audit's folder. Nothing in it that a person has written is ever replaced."""

import hashlib
import json
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boostbench.audit.findings import Findings
from boostbench.data.checked.writing import naming
from boostbench.data.dataset import Dataset
from boostbench.errors import UserError
from boostbench.files import hash_file, write_atomically
from boostbench.spreadsheet import to_csv
from boostzoo.noise.rate import Rate

LABELS, SUMMARY, PAGE = "labels.csv", "audit.json", "audit.html"
_LABEL_COLUMNS = "label", "likelier_label", "doubt", "checked"


class Folder:
    """`inputs` are the files that the audit reads."""

    def __init__(self, path: Path, inputs: list[Path]) -> None:
        self.path, self._written = path, {}
        with suppress(OSError, ValueError, LookupError, TypeError):
            self._written = dict(json.loads((path / SUMMARY).read_bytes())["written"])
        for file in (path / name for name in (LABELS, SUMMARY, PAGE)):
            if file.exists() and (not self._written or any(map(file.samefile, inputs))):
                raise UserError(f"This would replace {file}. Give another folder as --out.")
        path.mkdir(parents=True, exist_ok=True)

    def place_for(self, name: str, content: bytes) -> Path:
        """`name`, or the first of name-2, name-3... that is free or as an audit left it."""
        first = self.path / name
        others = (first.with_stem(f"{first.stem}-{number}") for number in count(2))
        return next(path for path in chain([first], others) if self._may_take(path, content))

    def _may_take(self, path: Path, content: bytes) -> bool:
        unedited = self._written.get(path.name), _hash(content)
        return not path.exists() or hash_file(path) in unedited

    def write(self, files: dict[Path, bytes], summary: dict[str, Any], keep: list[Path]) -> None:
        """A later audit may replace any of `files` that is unedited, but for those to `keep`."""
        written = self._written | {path.name: _hash(content) for path, content in files.items()}
        for path in keep:
            del written[path.name]
        text = json.dumps(summary | {"written": written}, indent=1, allow_nan=False)
        write_atomically(self.path / SUMMARY, f"{text}\n")
        for path, content in files.items():
            write_atomically(path, content)


def labels(data: Dataset, findings: Findings) -> bytes:
    doubts = [f"{doubt:.4g}" for doubt in findings.doubt]  # a small one is not rounded to none
    values = data.classes[data.given], data.classes[findings.likelier], doubts, findings.checked
    judged = pd.DataFrame(dict(zip(_LABEL_COLUMNS, values, strict=True)))
    if not findings.checked.any():
        del judged["checked"]
    return to_csv(pd.concat([naming(data, np.arange(len(judged)), _LABEL_COLUMNS), judged], axis=1))


def summary(data: Dataset, findings: Findings, caution: str) -> dict[str, Any]:
    def rates(rate: Rate) -> dict[str, float]:
        return dict(zip(("noise_rate", "noise_low", "noise_high"), map(float, rate), strict=True))

    return rates(findings.rate) | {
        "caution": caution,
        "rows": len(data.y),
        "checked_rows": int(findings.checked.sum()),
        "booster": findings.booster,
        "classes": data.classes.tolist(),
        "noise_matrix": np.ma.masked_invalid(findings.matrix).tolist(),
        "noise_by_class": {str(data.classes[k]): rates(r) for k, r in findings.by_class.items()},
    }


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
