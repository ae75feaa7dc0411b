"""Predict new rows with a model that `fit` saved."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from boostbench.cli.reading_options import add_reading_options, reading_of
from boostbench.errors import UserError

_READING = (
    "id",
    "missing",
    "decimal",
    "date-format",
    "latest-year",
    "encoding",
    "no-header",
    "sheet",
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="its folder")
    add("data", type=Path, metavar="DATA", help="a table, arrays, an image or a folder of images")
    add("--out", type=Path, metavar="FILE", help="a CSV file (default: DATA-predictions.csv)")
    add_reading_options(parser, only=_READING)


def main(args: Namespace) -> None:
    from boostbench.console import console
    from boostbench.data.loading import BAD_DATA
    from boostbench.data.own import Reading
    from boostbench.deployment import predictions_file, terminal
    from boostbench.deployment.model import FittedModel
    from boostbench.deployment.new_rows import NewRows
    from boostbench.validation import check

    if not args.data.exists():
        raise UserError(f"There is no {args.data}.")
    out = args.out or Path(f"{args.data.resolve().stem}-predictions.csv")
    if out.suffix.lower() != ".csv":
        raise UserError("Predictions are written as CSV, so --out must end in .csv.")
    if out.exists() and out.samefile(args.data):
        raise UserError("--out is the data itself. Give another file.")
    options = check(Reading, reading_of(args), "").model_dump(exclude_unset=True)
    model = FittedModel.open(args.model)
    rows = NewRows(model, args.data, options)
    try:
        counts = predictions_file.write(model, rows, out)
    except BAD_DATA as error:
        raise UserError(f"{args.data} could not be predicted: {str(error).strip()}") from None
    terminal.show_predictions(rows, counts)
    console.print(f"The predictions are in {out}.")
