"""Stage 2: the data."""

from boostbench.cell.fit import costs_of
from boostbench.console import console
from boostbench.data.facts import Facts, describe
from boostbench.data.loading import load
from boostbench.errors import UserError
from boostbench.planning import plugins
from boostbench.planning.plan import Plan
from boostbench.results.record import wanted


def fetch(plan: Plan) -> dict[str, Facts]:
    """Get every data set, say how it was understood, and check the settings that depend on it."""
    facts = {}
    for name, source in plan.sources.items():
        facts[name] = about = describe(source, load(name, source), plan.split)
        if about.notes:
            console.print(f"{name}: " + "\n  ".join([*about.notes, *about.warnings]))
    for cell in {(c.dataset, c.name, c.noise): c for c in plan.cells}.values():
        about, matrix = facts[cell.dataset], cell.noise.matrix
        if matrix and len(matrix) != len(about.classes):
            raise UserError(
                f"noise: the matrix has {len(matrix)} rows, but {cell.dataset} has "
                f"{len(about.classes)} classes: {', '.join(about.classes)}."
            )
        if cell.fold and cell.fold[1] > about.shape.train:
            raise UserError(f"folds: {cell.dataset} has fewer than {cell.fold[1]} rows.")
        try:
            costs_of(cell, about.classes)
        except (ValueError, TypeError) as error:
            raise UserError(f"costs.{cell.dataset}: {error}") from None
        reason = plugins.build(cell.booster, cell.params).decline(about.problem())
        if reason and cell.name not in about.declined:
            about.declined[cell.name] = reason
            console.print(f"{cell.name} declines {cell.dataset}: {reason}.")
    if not wanted(plan, facts):
        raise UserError("Every booster declines, so there is nothing to run.")
    return facts
