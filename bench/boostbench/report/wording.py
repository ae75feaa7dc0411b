"""How the report words conditions, lists and numbers."""

import math
import re
from collections.abc import Iterable

from boostbench.report.blocks import GAP
from boostbench.report.statistics.standings import CLEAN
from boostbench.results.metrics import Metric
from boostbench.results.study import Study


def labels(condition: str | None) -> str:
    """With no noise added, labels are as they came, and nobody knows that those are clean."""
    if condition is None:
        return "all conditions"
    return "labels as given" if condition == CLEAN else condition


def measure(metric: Metric) -> str:
    return metric.title.removesuffix(" in %")


def score(metric: Metric, value: float) -> str:
    unit = "%" if metric.title.endswith("%") else ""
    return f"{value:.{metric.digits}f}{unit}"


def number(value: float, style: str) -> str:
    return GAP if math.isnan(value) else format(value, style)


def devices(study: Study) -> dict[str, str]:
    """By booster, what to put after its name if it did not run on the CPU alone."""
    used = study.finals.groupby("booster")["device"].unique().map(sorted)
    return {name: "" if own == ["cpu"] else f"({', '.join(own)})" for name, own in used.items()}


def p_value(p: float) -> str:
    """Rounded up, so that it can be given as a bound, and stays on its side of 0.05."""
    if p < 0.001:
        return "< 0.001"
    rounded = math.ceil(round(1000 * p, 6)) / 1000
    return "< 0.05" if p < 0.05 <= rounded else f"{rounded:.3f}"


def listed(names: Iterable[str]) -> str:
    *rest, last = names
    return f"{', '.join(rest)} and {last}" if rest else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text).strip("-")
