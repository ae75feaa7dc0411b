"""Stage 2: the data."""

from boostbench.data.facts import Facts, describe
from boostbench.data.loading import load
from boostbench.plan import Plan
from boostbench.problems import UserError
from boostbench.run.fit import costs_of


def fetch(plan: Plan) -> dict[str, Facts]:
    """Get every data set, and check the settings that depend on its classes."""
    names = dict.fromkeys(cell.dataset for cell in plan.cells)
    facts = {name: describe(name, load(name)) for name in names}
    for cell in plan.cells:
        classes, matrix = facts[cell.dataset].classes, cell.noise.matrix
        if matrix and len(matrix) != len(classes):
            raise UserError(
                f"noise: the matrix has {len(matrix)} rows, but {cell.dataset} has "
                f"{len(classes)} classes: {', '.join(classes)}."
            )
        if cell.fold and cell.fold[1] > facts[cell.dataset].shape.train:
            raise UserError(f"folds: {cell.dataset} has fewer than {cell.fold[1]} rows.")
        try:
            costs_of(cell, classes)
        except (ValueError, TypeError) as error:
            raise UserError(f"costs.{cell.dataset}: {error}") from None
    return facts
