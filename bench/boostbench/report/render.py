"""A study's report as files: HTML, Markdown, LaTeX, CSV and figures."""

import base64
import re

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined

from boostbench.report.blocks import Picture, Table
from boostbench.report.sections import Report
from boostbench.report.style import RC
from boostbench.results.study import Study

_CURVE_COLUMNS = [
    *("dataset", "booster", "noise", "seed", "round", "test_error_pct", "train_error_pct"),
    *("test_cost", "fit_seconds", "condition", "fold", "rounds_fitted", "device"),
    *("top5_error_pct", "worst_tenth_error_pct"),
]
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": "$<$", ">": "$>$", "†": r"$^\dagger$", "–": "--", "[": "{[}", "]": "{]}"}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}


def render(study: Study) -> dict[str, str | bytes]:
    report = Report(study)
    with matplotlib.rc_context(RC):
        sections = report.sections()
    context = {"plan": study, "opening": report.opening(), "sections": sections}
    files: dict[str, str | bytes] = {
        name: _templates().get_template(f"{name}.j2").render(context)
        for name in ("report.html", "report.md", "tables.tex")
    }
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, Picture):
            files |= {
                f"figures/{block.name}.png": block.png,
                f"figures/{block.name}.pdf": block.pdf,
            }

    frames = {
        "errors.csv": study.curves.filter(_CURVE_COLUMNS),
        "summary.csv": report.errors.drop(columns="last"),
        "costs.csv": None
        if report.costs is None
        else report.costs.drop(columns=["last", "published_pct"]),
        "doubtful-rows.csv": None if report.doubtful is None else report.doubtful.map(_inert),
    }
    for name, frame in frames.items():
        if frame is not None:
            files[name] = frame.round(5).to_csv(index=False, lineterminator="\n")
    return files


def _inert(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    risky = isinstance(value, str) and re.match(r"[=+\-@\t\r]", value)
    return f"'{value}" if risky and not re.fullmatch(r"[-+][\d.]+", str(value)) else value


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("boostbench", "report"),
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
