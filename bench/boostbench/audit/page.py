"""An audit in words, tables and pictures."""

import io
import math
from typing import NamedTuple

import matplotlib
import numpy as np
from PIL import Image

from boostbench.audit.confusion import confusion
from boostbench.audit.findings import Findings
from boostbench.data.checked.writing import naming
from boostbench.data.dataset import Dataset
from boostbench.report.blocks import Table, Value, Verdict
from boostbench.report.canvas import RC
from boostbench.report.templating import templates
from boostbench.report.wording import counted
from boostzoo.frozen import pixels
from boostzoo.noise.rate import Rate

_ROWS_SHOWN, _IMAGES_SHOWN = 20, 48
_THUMBNAIL = 128  # pixels a side


class Step(NamedTuple):
    text: str
    command: str


class Thumbnail(NamedTuple):
    place: str
    label: str
    likelier: str
    doubt: float
    jpeg: bytes


def verdict(findings: Findings) -> Verdict:
    rate, n_checked = findings.rate, int(findings.checked.sum())
    if findings.checked.all():
        headline = f"{100 * rate.estimate:.1f}% of the labels are wrong."
        return Verdict(headline, "Every row was checked. This takes the checks to be right.")
    if findings.sampled:
        return Verdict(
            f"Between {_span(rate, ' and ')} of the labels are wrong.",
            f"That is a 95% interval, from {counted(n_checked, 'checked row')}, and the estimate "
            f"is {100 * rate.estimate:.1f}%. It takes the checks to be right.",
        )
    return Verdict(
        f"The labels alone cannot tell how many are wrong: {_span(rate, ' to ')}, or more.",
        "A wrong label cannot be told from classes that truly overlap, and wrong labels that "
        "follow a pattern look right. Checking a sample settles it.",
    )


def by_class(data: Dataset, findings: Findings) -> Table:
    counts, rows = np.bincount(data.given), []
    for label, rate in sorted(findings.by_class.items(), key=lambda item: -item[1].high):
        row = [str(data.classes[label]), f"{counts[label]:,}", _span(rate, "–")]
        if findings.sampled:
            hidden = 100 * (1 - findings.matrix[label, label])
            row.append(f"about {hidden:.0f}%" if hidden >= 1 else "few seen")
        rows.append([*map(Value, row)])
    header = ["label", "rows", "wrong"]
    note = "“Wrong” is the share of the rows with that label that belong to another class."
    if findings.sampled:
        header.append("hidden")
        note += " “Hidden” is the share of that class's true rows that have another label."
    else:
        note += " Until a sample is checked, it may be higher still."
    return Table("Noise by class", header, rows, note=note)


def render(name: str, data: Dataset, findings: Findings, steps: list[Step]) -> bytes:
    unchecked = np.flatnonzero(~findings.checked)
    doubted = unchecked[np.argsort(-findings.doubt[unchecked], kind="stable")]
    has_images = data.as_pixels.X.ndim == 4 and data.as_pixels.X.shape[1] in (1, 3)
    with matplotlib.rc_context(RC):
        picture = confusion(data, findings)
    page = templates().get_template("audit.html.j2")
    return page.render(
        name=name,
        verdict=verdict(findings),
        by_class=by_class(data, findings),
        confusion=picture,
        doubted=_doubted(data, findings, doubted[:_ROWS_SHOWN]),
        thumbnails=_thumbnails(data, findings, doubted[:_IMAGES_SHOWN]) if has_images else [],
        steps=steps,
        notes=[f"{len(data.y):,} rows, judged by {findings.booster}.", *data.notes],
    ).encode()


def _span(rate: Rate, between: str) -> str:
    """Rounded outwards, so that it never closes on zero."""
    low, high = math.floor(round(1000 * rate.low, 6)), math.ceil(round(1000 * rate.high, 6))
    return f"{low / 10:g}%{between}{max(high, 1) / 10:g}%"


def _doubted(data: Dataset, findings: Findings, rows: np.ndarray) -> Table:
    named = naming(data, rows, ()).fillna("").astype(str)
    named = named.assign(**{"its label": data.classes[data.given[rows]]})
    named["likelier label"] = data.classes[findings.likelier[rows]]
    named["its doubt"] = [f"{doubt:.3f}" for doubt in findings.doubt[rows]]
    values = [[*map(Value, row)] for row in named.to_numpy()]
    header = [heading.removeprefix("its ") for heading in named]
    return Table("", header, values, left=len(header) - 1)


def _thumbnails(data: Dataset, findings: Findings, rows: np.ndarray) -> list[Thumbnail]:
    images, thumbnails = data.as_pixels.X, []
    levels = pixels.Levels.of(images)
    for row in rows:
        image = Image.fromarray(pixels.read(images, row, _THUMBNAIL, levels))
        image.save(file := io.BytesIO(), "jpeg", quality=85)
        label, likelier = data.classes[[data.given[row], findings.likelier[row]]].tolist()
        place = data.place_of(row)
        place = f"Row {place}" if isinstance(place, int) else place
        thumbnails.append(Thumbnail(place, label, likelier, findings.doubt[row], file.getvalue()))
    return thumbnails
