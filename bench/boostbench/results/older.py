"""The record of a store of format 1 or 2, which has none of its own."""

import json
from pathlib import Path
from typing import Any

from boostbench.data.catalogue import Shape
from boostbench.data.facts import Facts
from boostbench.errors import UserError
from boostbench.files import digest
from boostbench.results.record import Record
from boostbench.results.store import Result, read


def infer_record(cells: Path) -> Record:
    """From the pipeline's plan beside the store or, with none, from the newest results."""
    found = [(path.name, result) for path in cells.glob("*-*.json") if (result := read(path))]
    if not found:
        raise UserError(f"There are no results in {cells}. Name a folder such as results/quick.")
    found.sort(key=lambda pair: pair[1].finished)
    plan_file, data_file = cells.with_name("plan.json"), cells.with_name("data.json")
    if plan_file.exists() and data_file.exists():
        plan, facts = (json.loads(path.read_bytes()) for path in (plan_file, data_file))
        if (record := _as_planned(plan, facts, found)).results:
            return record
    return _newest(cells.resolve().parent.name, found)


def _as_planned(plan: Any, facts: Any, found: list[tuple[str, Result]]) -> Record:
    def work(cell: dict[str, Any], data_hash: str) -> str:
        return digest(cell | dict.fromkeys(["name", "device", "libraries"]), data_hash)

    files = {work(result.cell, result.data_hash): name for name, result in found}
    results, missing = [], {}
    for cell in plan["cells"]:
        about = facts.get(cell["dataset"], {})
        if file := files.get(work(cell, about.get("hash"))):
            results.append((cell["name"], file))
        elif cell["name"] not in about.get("declined", ()):
            missing[Result.upgraded_cell(cell).title] = "Not run."
    return Record(
        profile=plan["profile"], about=plan["about"], facts=facts, results=results, missing=missing
    )


def _newest(profile: str, found: list[tuple[str, Result]]) -> Record:
    """The last result of each cell, on the last version of each data set."""
    last = {result.cell["dataset"]: result for _, result in found}
    current = {
        result.planned.title: (result.planned, name)
        for name, result in found
        if result.data_hash == last[result.cell["dataset"]].data_hash
    }
    ordered = sorted(
        current.values(), key=lambda pair: (pair[0].dataset, not pair[0].noise.clean, pair[0].title)
    )
    return Record(
        profile=profile,
        facts={name: _facts_from(result) for name, result in last.items()},
        results=[(cell.name, name) for cell, name in ordered],
    )


def _facts_from(result: Result) -> Facts:
    """Outcomes cover all the rows of data that is split for each seed, or else the test rows."""
    outcomes = result.outcomes or ""
    train, test = (len(outcomes), 0) if "-" in outcomes else (0, len(outcomes))
    shape = Shape(train=train, test=test, features=0, classes=0)
    return Facts(
        hash=result.data_hash, credit="", shape=shape, classes=[], warnings=[], standard=False
    )
