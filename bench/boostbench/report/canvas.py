"""What all figures share: their style, a grid of panels, and saving.

Every panel has the same fixed size. That spares a layout pass, and lets the web page cut a figure
into its panels and stack them on a narrow screen, where their text keeps its size.
"""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from PIL import Image

from boostbench.report.blocks import Picture, Tile
from boostbench.report.palette import Looks

RC: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "axes.axisbelow": True,
    "lines.markersize": 5,
    "text.parse_math": False,  # names stay text
    "pdf.fonttype": 42,  # journals refuse Type 3
}
GUIDE: dict[str, Any] = {"color": "#777777", "linestyle": ":"}
DPI = 160
PANEL_WIDTH = 3.4  # inches, like the sizes below
_HEIGHT, _LEFT, _RIGHT, _BELOW, _ABOVE, _LINE, _LETTER = 2.6, 0.76, 0.16, 0.52, 0.32, 0.2, 0.072
_LONGEST_NAME, _LONGEST_TITLE = 22, 42
_LOG_TICKS = {100: (1,), 20: (1, 3), 5: (1, 2, 5), 0: (1, 1.5, 2, 3, 4, 6, 8)}  # by an axis's span


class Sheet:
    """A figure with a panel for each title. With `names`, they label the rows of each panel."""

    def __init__(
        self,
        titles: Sequence[str],
        x: str,
        y: str = "",
        legend: Looks | None = None,
        names: Sequence[str] = (),
    ) -> None:
        self.titles = titles
        self._columns = 2 if len(titles) == 4 else min(len(titles), 3)
        names = [shortened(name, _LONGEST_NAME) for name in names]
        self._left = max(_LEFT, 0.2 + _LETTER * max(map(len, names), default=0))
        self._height = _ABOVE + _BELOW + _LINE * (len(names) + 1) if names else _HEIGHT
        legend = {shortened(name, _LONGEST_TITLE): look for name, look in (legend or {}).items()}
        self._across = 2 if max(map(len, legend), default=0) < 19 else 1
        lines = math.ceil(len(legend) / self._across / self._columns)
        self._top = _LINE * (lines + 0.5) if legend else 0.0
        rows = math.ceil(len(titles) / self._columns)
        size = PANEL_WIDTH * self._columns, self._top + rows * self._height
        self.figure = Figure(size, DPI)
        self.axes = [self._add_panel(place, x, y, names) for place in range(len(titles))]
        self._legends = self._add_legends(legend, lines * self._across) if legend else []

    def picture(self, name: str, caption: str) -> Picture:
        canvas = FigureCanvasAgg(self.figure)
        canvas.draw()
        whole = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

        def tile(title: str, left: float, top: float, height: float) -> Tile:
            box = DPI * np.array([left, top, left + PANEL_WIDTH, top + height])
            return Tile(title, _png(whole.crop(tuple(box.astype(int)))))

        legend = [
            tile(text, PANEL_WIDTH * place, 0, self._top)
            for place, text in enumerate(self._legends)
        ]
        panels = [
            tile(title, *self._corner(place), self._height)
            for place, title in enumerate(self.titles)
        ]
        self.figure.savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
        return Picture(name, caption, _png(whole), pdf.getvalue(), legend, panels)

    def _corner(self, place: int) -> tuple[float, float]:
        """A panel's distances from the figure's left and top."""
        row, column = divmod(place, self._columns)
        return column * PANEL_WIDTH, self._top + row * self._height

    def _add_panel(self, place: int, x: str, y: str, names: Sequence[str]) -> Axes:
        (left, top), (full_width, full_height) = self._corner(place), self.figure.get_size_inches()
        width, height = PANEL_WIDTH - self._left - _RIGHT, self._height - _ABOVE - _BELOW
        box = (
            (left + self._left) / full_width,
            1 - (top + _ABOVE + height) / full_height,
            width / full_width,
            height / full_height,
        )
        ax = self.figure.add_axes(box, xlabel=x, ylabel=y)
        title = shortened(self.titles[place], _LONGEST_TITLE)
        ax.set_title(title, loc="left", x=(0.06 - self._left) / width, y=1)
        ax.xaxis.set_label_coords(0.5, -0.28 / height)
        ax.yaxis.set_label_coords((0.2 - self._left) / width, 0.5)
        ax.locator_params(nbins=4 if names else 5)
        if names:
            ax.set_yticks(range(len(names)), names)
            ax.set_ylim(len(names) - 0.4, -0.6)
        return ax

    def _add_legends(self, legend: Looks, each: int) -> list[str]:
        """One above each column of panels, as far as needed. Gives their texts."""
        handles = [Line2D([], [], label=label, **look) for label, look in legend.items()]
        parts = [handles[start : start + each] for start in range(0, len(handles), each)]
        for place, part in enumerate(parts):
            self.figure.legend(
                handles=part,
                loc="upper left",
                bbox_to_anchor=(place / self._columns, 1),
                ncols=self._across,
                frameon=False,
                borderaxespad=0.1,
                columnspacing=1,
                handlelength=1.6,
                handletextpad=0.5,
            )
        return [", ".join(str(handle.get_label()) for handle in part) for part in parts]


def log_scale(ax: Axes, which: str) -> None:
    """A log axis with plain numbers, which also draw far faster than powers of ten."""
    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis
    low, high = axis.get_view_interval()
    steps = next(steps for span, steps in _LOG_TICKS.items() if high > span * low)
    axis.set_major_locator(LogLocator(subs=steps) if high > 2 * low else MaxNLocator(4))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def shades(names: Sequence[str]) -> Looks:
    """For lines that are no boosters, such as rounds or conditions."""
    colours = colormaps["viridis"](np.linspace(0, 0.85, len(names)))
    return {name: {"color": colour} for name, colour in zip(names, colours, strict=True)}


def shortened(text: str, most: int) -> str:
    """Names that differ mostly do so at an end, so the middle goes."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _png(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "png", dpi=(DPI, DPI), compress_level=3)
    return file.getvalue()
