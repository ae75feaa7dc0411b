"""What a store says of its own study, so that it can be reported with no plan, code or data."""

import json
from pathlib import Path
from typing import Literal

from boostbench.data.facts import Facts
from boostbench.data.loading import load
from boostbench.errors import UserError
from boostbench.files import write_atomically
from boostbench.planning.cells import Cell
from boostbench.planning.plan import Plan
from boostbench.results.store import FORMAT, Result, Store
from boostbench.validation import Model, check

RECORD = "study.json"
FAILURES = "failures.json"  # of the last run. A failure is never stored as a result.


class Record(Model):
    """docs/results.md describes each field."""

    format: Literal[3] = 3
    profile: str
    about: str = ""
    metric: str = "error"
    facts: dict[str, Facts]
    results: list[tuple[str, str]]  # a booster's name, and the file of its result
    missing: dict[str, str] = {}  # why, by the cell's title
    left_out: dict[str, str] = {}  # boosters that had no cells, or none on some data set, and why
    places: dict[str, dict[int, int | str]] = {}  # where users find the doubtful rows

    @classmethod
    def read(cls, path: Path) -> "Record":
        try:
            content = json.loads(path.read_bytes())
        except ValueError:
            raise UserError(f"{path} is damaged. Delete it, or copy it again.") from None
        if content.get("format", 0) > FORMAT:
            raise UserError(
                f"{path} has format {content['format']}. Upgrade boostbench to read it."
            )
        return check(cls, content, str(path))


def wanted(plan: Plan, facts: dict[str, Facts]) -> list[Cell]:
    """The cells that their boosters have not declined."""
    return [cell for cell in plan.cells if cell.name not in facts[cell.dataset].declined]


def write_record(plan: Plan, facts: dict[str, Facts], folder: Path) -> None:
    """Make the plan's results the store's current study."""
    store, failed = Store(folder / "cells"), folder / FAILURES
    failures = json.loads(failed.read_bytes()) if failed.exists() else {}
    done, missing = [], {}
    for cell in wanted(plan, facts):
        if result := store.best(cell, key := cell.key(facts[cell.dataset].hash)):
            done.append((cell, result))
        else:
            missing[cell.title] = f"Failed. {failures[key]}" if key in failures else "Not run."
    if not done:
        raise UserError(
            f"{store.folder} has no result for this profile's settings and code. "
            f"`boostbench report {folder}` shows the study that it holds."
        )
    declined = {
        f"{booster} on {dataset}": f"It declines: {reason}."
        for dataset, about in facts.items()
        for booster, reason in about.declined.items()
    }
    record = Record(
        profile=plan.profile,
        about=plan.about,
        metric=plan.metric,
        facts=facts,
        results=[(cell.name, f"{result.id}.json") for cell, result in done],
        missing=missing,
        left_out=plan.skipped | plan.broken | declined,
        places=_places(plan, done),
    )
    path, content = store.folder / RECORD, record.model_dump_json().encode()
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content)


def _places(plan: Plan, done: list[tuple[Cell, Result]]) -> dict[str, dict[int, int | str]]:
    """A title above a file's rows changes their numbers but no result, so these are kept apart."""
    positions: dict[str, set[int]] = {}
    for cell, result in done:
        if plan.sources[cell.dataset].local and (doubtful := result.details.get("doubtful")):
            positions.setdefault(cell.dataset, set()).update(row["position"] for row in doubtful)
    return {
        name: {row: data.place_of(row) for row in sorted(rows)}
        for name, rows in positions.items()
        for data in [load(name, plan.sources[name])]
    }
