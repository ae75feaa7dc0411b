"""The report in the terminal: the scores, then the answer, so that it is what stays in view."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from boostbench.console import console, print_table
from boostbench.report import wording
from boostbench.report.blocks import Table
from boostbench.report.comparison import comparisons
from boostbench.report.sections import answer
from boostbench.report.sections.ranking import interval_table
from boostbench.report.sections.scores import means_table, score_tables
from boostbench.report.summary import MANY
from boostbench.results.study import Study

_WIDEST_TEXT = 100
_GUTTER = 2  # between columns


def print_report(study: Study, folder: Path) -> None:
    every = comparisons(study)
    order = every[0].order
    for comparison in reversed(every):  # the one that decides stays in view
        if len(study.datasets) > MANY:
            tables = [means_table(comparison, order)]
        elif comparison.metric.estimates:
            tables = [interval_table(comparison)]
        else:
            tables = score_tables(comparison, order, tested=False)
        for table in tables:
            by_booster = table if table.header[0] == "booster" else table.transposed("booster")
            _print(by_booster, wording.devices(study))
    console.print()
    for verdict in answer.verdicts(every):
        _say(verdict.headline, style="bold")
        _say(verdict.reasons, indent="  ")
    for caveat in answer.caveats(every[0]):
        _say(caveat)
    console.print(f"\nReport: {folder / 'report.html'}   Runs: `boostbench ui`")


def _print(table: Table, devices: dict[str, str]) -> None:
    """Boosters run down the side, and columns that do not fit go on below."""
    rows = [[f"{name} {devices[name]}".strip(), *scores] for name, *scores in table.texts()]
    for columns in _fitting([table.header, *rows]):
        header, *body = ([row[at] for at in columns] for row in [table.header, *rows])
        print_table(table.caption, header, body, table.left)


def _fitting(rows: list[list[str]]) -> Iterator[list[int]]:
    """The columns in sets that fit the terminal's width, each after the rows' names."""
    widths = [max(map(len, column)) + _GUTTER for column in zip(*rows, strict=True)]
    columns = [0]
    for at in range(1, len(widths)):
        if len(columns) > 1 and sum(widths[each] for each in [*columns, at]) > console.width:
            yield columns
            columns = [0]
        columns.append(at)
    yield columns


def _say(text: str, style: str | None = None, indent: str = "") -> None:
    width = min(console.width, _WIDEST_TEXT) - len(indent)
    lines = textwrap.fill(text, width, break_on_hyphens=False)  # names stay whole
    console.print(textwrap.indent(lines, indent), style=style)
