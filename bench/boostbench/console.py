"""The terminal."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from tqdm import tqdm

# Markup is off so that brackets in users' text stay text. A pipe has no width to wrap to.
console = Console(
    markup=False, highlight=False, soft_wrap=True, width=None if sys.stdout.isatty() else 200
)


def progress(title: str, unit: str, steps: Iterable[Any] | None = None) -> tqdm:
    """A count that shows only once the work has taken two seconds, and goes when it ends."""
    return tqdm(steps, title, unit=f" {unit}", delay=2, mininterval=1, leave=False)


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[str]], left: int
) -> None:
    """The first `left` columns are text, and the rest are numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for position, name in enumerate(header):
        table.add_column(name, justify="left" if position < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    console.print(f"\n{title}", style="bold")
    console.print(table, soft_wrap=False)
