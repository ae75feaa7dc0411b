"""A plan together with its results: what the report and MLflow are made from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from boostbench.data.facts import Facts
from boostbench.data.noise import Noise
from boostbench.files import digest
from boostbench.plan import Cell, Plan
from boostbench.problems import UserError
from boostbench.run.rounds import recorded
from boostbench.run.store import Result, Store

GROUP = ["dataset", "condition", "booster"]


@dataclass(frozen=True)
class Study:
    plan: Plan
    facts: dict[str, Facts]
    done: list[tuple[Cell, Result]]

    @classmethod
    def load(cls, plan: Plan, facts: dict[str, Facts], store: Store) -> "Study":
        found = ((c, store.best(c, c.key(facts[c.dataset].hash))) for c in plan.cells)
        done = [(cell, result) for cell, result in found if result]
        if not done:
            raise UserError(f"{store.folder} has no result for this profile's settings and code.")
        return cls(plan, facts, done)

    @cached_property
    def id(self) -> str:
        """Changes with the results, and with the code that reports them. Order is ignored."""
        here = Path(__file__)
        files = [here, here.with_name("palette.py"), *sorted(here.with_name("report").glob("*.*"))]
        results = sorted((cell.name, result.id) for cell, result in self.done)
        return digest(
            results,
            len(self.plan.cells),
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
