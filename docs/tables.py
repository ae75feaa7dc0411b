"""Write every table of results in the README and the manual, from the summaries in results/.

    python docs/tables.py [STUDY...]

A STUDY, such as results/arena, is first summarised into docs/results/. In a page, a table stands
between `<!-- table: NAME -->` and `<!-- end -->`. NAME is a function in makers/, or else a CSV
file in docs/results/ that is shown as it is.
"""

import re
import sys
from pathlib import Path

import pandas as pd

from makers import arena, networks, studies
from makers.summaries import FOLDER, write_summary

DOCS = Path(__file__).parent
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
_MAKERS = arena.TABLES | networks.TABLES | studies.TABLES
_PLACE = re.compile(r"(<!-- table: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_FIGURE = re.compile(r"\**[-+<]? ?\d[\d,.]*([^\w]|s\b|x\b|min\b|MB\b|\d|of)*|–|")


def table(name: str) -> pd.DataFrame:
    if name in _MAKERS:
        return _MAKERS[name]().astype(str)
    return pd.read_csv(FOLDER / f"{name}.csv", dtype=str, keep_default_na=False)


def markdown(frame: pd.DataFrame) -> str:
    rule = ["---:" if all(map(_FIGURE.fullmatch, cells)) else "---" for _, cells in frame.items()]
    lines = [list(frame.columns), rule, *frame.to_numpy().tolist()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def rewritten(page: Path) -> str:
    return _PLACE.sub(lambda m: f"{m[1]}\n{markdown(table(m[2]))}\n{m[3]}", page.read_text("utf-8"))


if __name__ == "__main__":
    for study in sys.argv[1:]:
        write_summary(Path(study))
    for page in PAGES:
        page.write_text(rewritten(page), "utf-8")
