"""What all figures share: their style, grids of panels, and saving."""

import io
import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from boostbench.report.blocks import Picture
from boostbench.report.palette import Looks

_LOG_TICKS = {100: (1,), 20: (1, 3), 5: (1, 2, 5), 0: (1, 1.5, 2, 3, 4, 6, 8)}  # by an axis's span
RC: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "axes.axisbelow": True,
    "lines.markersize": 5,
    "text.parse_math": False,  # names stay text
    "pdf.fonttype": 42,  # journals refuse Type 3
}


def panels(titles: Sequence[str], x: str, y: str, columns: int = 0) -> tuple[Figure, list[Axes]]:
    columns = columns or min(len(titles), 3 if len(titles) in (5, 6, 9) else 4)
    rows, (width, height) = math.ceil(len(titles) / columns), (2.8, 2.5)
    size = (max(6.5, width * columns), max(3.4, height * rows + 0.4))
    figure = Figure(size, layout="constrained")
    axes = [
        figure.add_subplot(rows, columns, place, title=title, xlabel=x, ylabel=y)
        for place, title in enumerate(titles, start=1)
    ]
    return figure, axes


def log_scale(ax: Axes, which: str) -> None:
    """A log axis with plain numbers, which also draw far faster than powers of ten."""
    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis
    low, high = axis.get_view_interval()
    steps = next(steps for span, steps in _LOG_TICKS.items() if high > span * low)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
    axis.set_ticks([], minor=True)


def finish(figure: Figure, name: str, caption: str, legend: Looks) -> Picture:
    if legend:
        handles = [Line2D([], [], label=label, **look) for label, look in legend.items()]
        columns = min(len(handles), int(figure.get_figwidth() / 1.5))
        figure.legend(handles=handles, loc="outside upper center", ncols=columns, frameon=False)
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", dpi=130)
    figure.set_layout_engine("none")  # the layout is done
    figure.savefig(pdf, format="pdf")
    return Picture(name, caption, png.getvalue(), pdf.getvalue())
