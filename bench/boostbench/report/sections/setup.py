"""What was run: the data, the boosters' settings, the machines, and what has no result."""

from collections import Counter, defaultdict
from typing import Any

from boostbench.errors import some
from boostbench.report.blocks import GAP, Block, Table, Value
from boostbench.report.summary import MANY
from boostbench.results.study import Study


def absent(study: Study, with_failures: bool = True) -> list[Block]:
    """Why a cell failed is any library's message, which may quote the data."""
    missing = study.missing if with_failures else dict.fromkeys(study.missing, "No result.")
    rows = [[Value(what), Value(why)] for what, why in (study.left_out | missing).items()]
    return [Table("What was skipped or failed", ["what", "why"], rows, left=2)] if rows else []


def data(study: Study) -> list[Block]:
    facts = {name: study.facts[name] for name in study.datasets}
    said = [f"Warning, {name}: {text}" for name, f in facts.items() for text in f.warnings]
    if len(facts) <= MANY:
        said += [f"{name}: {' '.join(f.notes)}" for name, f in facts.items() if f.notes]
    return [*said, shapes(study)]


def shapes(study: Study) -> Table:
    facts = {name: study.facts[name] for name in study.datasets}
    rows = [
        [Value(name), Value(f.credit), *(Value(f"{n:,}" if n else GAP) for _, n in f.shape)]
        for name, f in facts.items()
    ]
    header = ["data", "credit", "train", "test", "features", "classes"]
    note = "Where a data set has no test rows of its own, each run holds some out."
    return Table("Data sets", header, rows, left=2, note=note)


def settings(study: Study) -> list[Block]:
    used: dict[tuple[str, str, str], dict[str, None]] = defaultdict(dict)
    for cell, _ in study.done:
        used[cell.name, _pairs(cell.params), _pairs(cell.grid)][cell.dataset] = None
    variants = Counter(name for name, _, _ in used)
    rows = [
        [
            Value(name, detail=f"on {some(datasets)}" if variants[name] > 1 else ""),
            Value(params or "defaults"),
            Value(grid or GAP),
        ]
        for (name, params, grid), datasets in used.items()
    ]
    machines = Counter(result.environment.hardware for _, result in study.done)
    versions = {f"{k} {v}" for _, r in study.done for k, v in r.environment.libraries.items()}
    ran = "; ".join(f"{count:,} cells on {name}" for name, count in machines.items())
    return [
        Table("Boosters", ["booster", "parameters", "grid"], rows, left=3),
        f"Trained: {ran}. Libraries: {', '.join(sorted(versions))}.",
    ]


def _pairs(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in settings.items())
