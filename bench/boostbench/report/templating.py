"""The templates, and how users' text is kept as text in each format."""

import base64
import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from boostbench.report.blocks import Table

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": "$<$", ">": "$>$", "†": r"$^\dagger$", "–": "--", "[": "{[}", "]": "{]}"}
_LATEX |= {"±": r"$\pm$", "≈": r"$\approx$", "÷": r"$\div$", "|": r"\textbar{}"}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("boostbench.report"),
        autoescape=lambda name: str(name).endswith(".html.j2"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "base64": lambda content: base64.b64encode(content).decode(),
        "md": lambda text: re.sub(r"([\\`*_|<\[\]&])", r"\\\1", " ".join(text.split())),
        "tex": lambda text: text.translate(str.maketrans(_LATEX)),
    }
    environment.tests["table"] = lambda block: isinstance(block, Table)
    return environment
