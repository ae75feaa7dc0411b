"""A plan together with its results: what the report and MLflow are made from."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from boostbench.cell.rounds import recorded
from boostbench.data.facts import Facts
from boostbench.data.noise import Noise
from boostbench.errors import UserError
from boostbench.files import digest
from boostbench.planning.plan import Cell, Plan
from boostbench.results.store import Result, Store

GROUP = ["dataset", "condition", "booster"]
FAILURES = "failures.json"  # of the last run. A failure is never stored as a result.


def wanted(plan: Plan, facts: dict[str, Facts]) -> list[Cell]:
    """The cells that their boosters have not declined."""
    return [cell for cell in plan.cells if cell.name not in facts[cell.dataset].declined]


@dataclass(frozen=True)
class Study:
    plan: Plan
    facts: dict[str, Facts]
    done: list[tuple[Cell, Result]]
    missing: dict[str, str] = field(default_factory=dict)  # why, by the cell's title

    @classmethod
    def load(cls, plan: Plan, facts: dict[str, Facts], folder: Path) -> "Study":
        store, record, done, missing = Store(folder / "cells"), folder / FAILURES, [], {}
        failures = json.loads(record.read_bytes()) if record.exists() else {}
        for cell in wanted(plan, facts):
            if result := store.best(cell, key := cell.key(facts[cell.dataset].hash)):
                done.append((cell, result))
            else:
                missing[cell.title] = f"Failed. {failures[key]}" if key in failures else "Not run."
        if not done:
            raise UserError(f"{store.folder} has no result for this profile's settings and code.")
        return cls(plan, facts, done, missing)

    @cached_property
    def left_out(self) -> dict[str, str]:
        """Boosters that had no cells, or none on some data set, and why."""
        return (
            self.plan.skipped
            | self.plan.broken
            | {
                f"{booster} on {dataset}": f"It declines: {reason}."
                for dataset, about in self.facts.items()
                for booster, reason in about.declined.items()
            }
        )

    @cached_property
    def id(self) -> str:
        """Changes with the results, and with the code that reports them. Order is ignored."""
        here = Path(__file__)
        files = [here, *sorted(here.parent.with_name("report").glob("*.*"))]
        results = sorted((cell.name, result.id) for cell, result in self.done)
        return digest(
            results,
            self.missing,
            self.left_out,
            [about.model_dump(mode="json") for about in self.facts.values()],
            self.plan.about,
            [path.read_text("utf-8") for path in files],
        )

    @cached_property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(cell.dataset for cell, _ in self.done))

    @cached_property
    def boosters(self) -> dict[str, Cell]:
        """Each booster's name, with one of its cells."""
        return {cell.name: cell for cell, _ in self.done}

    @cached_property
    def conditions(self) -> dict[str, Noise]:
        return {cell.noise.name: cell.noise for cell, _ in self.done}

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row per cell and recorded round. A fit that ended early keeps its last model."""
        rounds = [np.array(recorded(cell.rounds)) for cell, _ in self.done]
        places = [
            np.minimum(
                np.searchsorted(result.curve["round"], wanted), len(result.curve["round"]) - 1
            )
            for (_, result), wanted in zip(self.done, rounds, strict=True)
        ]
        cells = pd.DataFrame(
            {
                "dataset": cell.dataset,
                "booster": cell.name,
                "noise": result.noise_rate,
                "condition": cell.noise.name,
                "seed": cell.seed,
                "fold": cell.fold[0] if cell.fold else 0,
                "rounds_fitted": int(result.curve["round"][-1]),
                "device": result.environment.device,
            }
            for cell, result in self.done
        )
        curves = cells.loc[cells.index.repeat([len(wanted) for wanted in rounds])]
        curves = curves.assign(round=np.concatenate(rounds)).reset_index(drop=True)
        names = dict.fromkeys(name for _, r in self.done for name in r.curve if name != "round")
        for name in names:
            curves[name] = np.concatenate(
                [
                    np.take(result.curve[name], at) if name in result.curve else at * np.nan
                    for (_, result), at in zip(self.done, places, strict=True)
                ]
            )
        return curves

    @cached_property
    def finals(self) -> pd.DataFrame:
        """A row per cell, at its last round."""
        return self.curves.drop_duplicates([*GROUP, "seed", "fold"], keep="last")
