"""Which classes are taken for which, as a picture."""

import io

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import coo_array

from boostbench.audit.findings import Findings
from boostbench.data.dataset import Dataset
from boostbench.report.blocks import Tile
from boostbench.report.canvas import DPI, shortened

_MOST_CLASSES = 14
_LONGEST_NAME = 18


def confusion(data: Dataset, findings: Findings) -> Tile:
    """Its title is the caption."""
    n_classes, given = len(data.classes), data.given
    doubts = coo_array((findings.doubt, (given, findings.likelier)), shape=(n_classes, n_classes))
    shown = _most_confused(doubts)
    rows = doubts.tocsr()[shown][:, shown].toarray()
    caption = (
        "About how many rows of each label the booster takes for another class: their doubts, "
        "summed by likelier label."
    )
    if not findings.sampled:
        caption += " It shows only the noise that the labels betray, so a pale cell clears nothing."
    if len(shown) < n_classes:
        caption += f" These are the {len(shown)} most confused of {n_classes:,} classes."
    names = [shortened(str(name), _LONGEST_NAME) for name in data.classes[shown]]
    return Tile(caption, _heat_map(rows, names))


def _most_confused(doubts: coo_array) -> np.ndarray:
    """Classes in pairs, since one that is shown without its partner would look sound."""
    doubts.sum_duplicates()
    order = np.argsort(-doubts.data, kind="stable")
    paired = np.column_stack([doubts.row[order], doubts.col[order]]).ravel()
    classes = dict.fromkeys([*paired.tolist(), *range(doubts.shape[0])])
    return np.sort(list(classes)[:_MOST_CLASSES])


def _heat_map(rows: np.ndarray, names: list[str]) -> bytes:
    side = max(1.8, 0.42 * len(names))  # inches
    figure = Figure((side, side), DPI)
    ax = figure.add_axes((0, 0, 1, 1), xlabel="likelier label", ylabel="label as given")
    own, darkest = np.eye(len(names), dtype=bool), max(rows.max(), 1)
    ax.imshow(np.ma.masked_where(own, rows), cmap="Oranges", vmin=0, vmax=darkest)
    ax.set_facecolor("#eeeeee")
    ax.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(names)), names)
    ax.grid(False)
    for row, column in np.argwhere(~own):
        count = rows[row, column]
        text = f"{count:,.0f}" if count >= 1 else "<1" if len(names) <= 4 else ""
        colour = "white" if count > 0.6 * darkest else "black"
        ax.text(column, row, text, ha="center", va="center", color=colour, size=8)
    figure.savefig(file := io.BytesIO(), format="png", bbox_inches="tight")
    return file.getvalue()
