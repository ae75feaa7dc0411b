"""Find the labels that may be wrong, and draw a sample of rows to check."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boostbench.cli.reading_options import add_reading_options, command_line, load_data, reading_of
from boostbench.errors import UserError

if TYPE_CHECKING:
    from boostbench.audit.page import Step

_CLASSES_SHOWN = 12


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, an image folder, openml:ID or a name")
    add("--sample", type=int, default=200, metavar="N", help="rows to check (default: 200)")
    add("--out", type=Path, metavar="DIR", help="default: results/audit-DATA")
    add_reading_options(parser)


def main(args: Namespace) -> None:
    from boostbench.audit import files, page
    from boostbench.audit.findings import judge
    from boostbench.console import console, print_table
    from boostbench.data.checked.originals import Originals
    from boostbench.data.checked.writing import sample
    from boostbench.data.loading import read_checked
    from boostbench.spreadsheet import to_csv

    if args.sample < 1:
        raise UserError("--sample must be at least 1.")
    name, source, data = load_data(args)
    path = args.out or Path("results", f"audit-{name}".replace(":", "-")[:100])
    folder = files.Folder(path, inputs=[*source.local, *filter(None, [source.checked])])
    originals = Originals.of(source, data)
    answered = read_checked(source.checked, data, originals).answered if source.checked else []
    findings = judge(data, args.sample)

    labels = files.labels(data, findings)
    labels_path, sample_path = folder.place_for(files.LABELS, labels), None
    written = {labels_path: labels}
    if findings.to_check:
        content = to_csv(sample(data, originals, findings.to_check, answered))
        sample_path = folder.place_for("to-check.csv", content)
        written[sample_path] = content
    steps, verdict = _steps(args, sample_path, len(findings.to_check)), page.verdict(findings)
    written[path / files.PAGE] = page.render(name, data, findings, steps)
    summary = files.summary(data, findings, caution=" ".join(verdict))
    folder.write(written, summary, keep=[sample_path] if sample_path and answered else [])

    table = page.by_class(data, findings)
    print_table(table.caption, table.header, table.texts()[:_CLASSES_SHOWN], table.left)
    console.print(f"{table.note}\n")
    console.print(verdict.headline, style="bold")
    console.print(f"{verdict.reasons}\n\nPage: {path / files.PAGE}   Every row: {labels_path}")
    if sample_path and sample_path.name != "to-check.csv" and not answered:
        console.print("An edited to-check.csv is there, and is kept. To use it, give --checked.")
    for step in steps:
        console.print(f"\n{step.text}\n  {step.command}")


def _steps(args: Namespace, sample: Path | None, count: int) -> list["Step"]:
    from boostbench.audit.page import Step

    reading: dict[str, Any] = reading_of(args)
    compare = Step(
        "To compare boosters on true labels:", command_line("run", args.data, reading, [])
    )
    if not sample:
        return [compare]
    out = ["--out", str(args.out)] if args.out else []
    again = command_line("audit", args.data, reading | {"checked": str(sample)}, out)
    if "checked" not in reading:
        return [Step(f"Fill in true_label for the {count:,} rows of {sample}, and then:", again)]
    more = f"To narrow the range, fill in the {count:,} new rows of {sample}. It has your answers."
    return [compare, Step(more, again)]
