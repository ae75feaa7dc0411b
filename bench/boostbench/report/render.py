"""A study's report as files: HTML, Markdown, LaTeX, CSV and figures."""

import base64
import re

import matplotlib
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from boostbench.data.formats.formulas import inert
from boostbench.report.blocks import Picture, Table
from boostbench.report.canvas import RC
from boostbench.report.page import Page
from boostbench.report.sections import answer
from boostbench.results.metrics import METRICS
from boostbench.results.study import Study

_CURVE_COLUMNS = [
    *("dataset", "booster", "noise", "seed", "round", "test_error_pct", "train_error_pct"),
    *("test_cost", "fit_seconds", "condition", "fold", "rounds_fitted", "device"),
    *("top5_error_pct", "worst_tenth_error_pct"),
]
_MEAN_COLUMNS = ["dataset", "condition", "booster", "round", "mean", "sd", "seeds", "short"]
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": "$<$", ">": "$>$", "†": r"$^\dagger$", "–": "--", "[": "{[}", "]": "{]}"}
_LATEX |= {"±": r"$\pm$", "≈": r"$\approx$", "÷": r"$\div$", "|": r"\textbar{}"}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}


def render(study: Study) -> dict[str, str | bytes]:
    page = Page(study)
    with matplotlib.rc_context(RC):
        summary, details = page.summary(), page.details()
    context = {
        "study": study,
        "verdicts": answer.verdicts(page.comparisons),
        "caveats": answer.caveats(page.comparisons[0]),
        "summary": summary,
        "details": details,
    }
    templates = _templates()
    files: dict[str, str | bytes] = {
        name: templates.get_template(f"{name}.j2").render(context)
        for name in ("report.html", "report.md", "tables.tex")
    }
    for block in (block for section in [summary, *details] for block in section.blocks):
        if isinstance(block, Picture):
            files[f"figures/{block.name}.png"] = block.png
            files[f"figures/{block.name}.pdf"] = block.pdf
    for name, frame in _frames(page).items():
        files[name] = frame.round(5).to_csv(index=False, lineterminator="\n")
    return files


def _frames(page: Page) -> dict[str, pd.DataFrame]:
    curves = page.study.curves.filter(_CURVE_COLUMNS)
    at_last_round = [metric.column for metric in METRICS.values() if metric.column not in curves]
    frames = {
        "errors.csv": curves.join(page.study.finals[at_last_round]),
        "summary.csv": page.errors[[*_MEAN_COLUMNS, "published_pct", "low", "high"]],
    }
    if page.costs is not None:
        frames["costs.csv"] = page.costs[[*_MEAN_COLUMNS, "low", "high"]]
    if page.doubtful is not None:
        frames["doubtful-rows.csv"] = page.doubtful.map(inert)
    return frames


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("boostbench.report"),
        autoescape=lambda name: name == "report.html.j2",
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "base64": lambda content: base64.b64encode(content).decode(),
        "md": lambda text: re.sub(r"([\\`*_|<\[\]&])", r"\\\1", " ".join(text.split())),
        "tex": lambda text: text.translate(str.maketrans(_LATEX)),
    }
    templates.tests["table"] = lambda block: isinstance(block, Table)
    return templates
