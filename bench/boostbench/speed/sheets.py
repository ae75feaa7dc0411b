"""A benchmark's figures, ready to read in a terminal or as CSV."""

import csv
from dataclasses import dataclass, field
from pathlib import Path

from scipy.stats import gmean

from boostbench.console import print_table

NAMES = {
    "samme": "SAMME",
    "adaboost-mh": "AdaBoost.MH",
    "sm-boost": "sm-boost",
    "noise-aware": "Noise-aware",
    "martiboost": "MartiBoost",
    "sklearn": "scikit-learn",
    "lightgbm": "LightGBM",
    "xgboost": "XGBoost",
    "catboost": "CatBoost",
}


class Ratio(float):
    """How many times as fast, or as large."""


Cell = str | float


@dataclass
class Sheet:
    name: str
    title: str
    rows: list[dict[str, Cell]] = field(default_factory=list)  # the first cell names its row

    def add_mean(self, label: str, rows: list[dict[str, Cell]]) -> None:
        """A row with the geometric mean of each column of ratios, if there are several `rows`."""
        if len(rows) > 1:
            first, *_ = rows[0]
            ratios = [name for name, cell in rows[0].items() if isinstance(cell, Ratio)]
            means = {name: Ratio(gmean([row[name] for row in rows])) for name in ratios}
            self.rows.append({first: label, **means})

    def publish(self, folder: Path | None) -> None:
        header = list(self.rows[0])
        rows = [[_written(row.get(name, "")) for name in header] for row in self.rows]
        print_table(self.title, header, rows, left=1)
        if folder:
            path = folder / f"speed-{self.name}.csv"
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file, lineterminator="\n").writerows([header, *rows])


def _written(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Ratio):
        return f"{cell:.1f}×"
    return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
