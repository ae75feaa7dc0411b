"""The report's part on label noise as boosters see it: its rate, and the rows to look at again."""

from typing import Any

import pandas as pd

from boostbench.report.blocks import Table, Value
from boostbench.results.study import Study

_SHOWN = 10  # rows of each data set


def doubtful_rows(study: Study) -> pd.DataFrame | None:
    """Under the least added noise, so that these are the data's own. Seeds are averaged."""
    judged = [(cell, result) for cell, result in study.done if "doubtful" in result.details]
    if not judged:
        return None
    least = min((cell.noise for cell, _ in judged), key=lambda noise: not noise.clean)
    rows = pd.DataFrame(
        {"dataset": cell.dataset, "booster": cell.name} | row
        for cell, result in judged
        if cell.noise == least
        for row in study.doubtful(result)
    )
    groups = rows.groupby(["dataset", "booster", "row", "label", "changed"], sort=False)
    rows = groups.agg(likelier=("likelier", "first"), doubt=("doubt", "mean")).reset_index()
    return rows.sort_values(["dataset", "booster", "doubt"], ascending=[True, True, False])


def blocks(study: Study, rows: pd.DataFrame | None) -> list[Any]:
    if rows is None:
        return []
    fits = pd.DataFrame(
        [cell.dataset, cell.noise.name, cell.name, found["noise_rate"], found.get("doubt_auroc")]
        for cell, result in study.done
        if "noise_rate" in (found := result.details)
    ).astype({4: float})
    rates = [
        [*map(Value, keys), Value(f"{100 * rate:.1f}"), Value(f"{auroc:.3f}" * pd.notna(auroc))]
        for keys, (rate, auroc) in fits.groupby([0, 1, 2], sort=False).mean().iterrows()
    ]
    listed = [
        list(
            map(
                Value,
                [
                    r.dataset,
                    r.booster,
                    str(r.row),
                    r.label + " (changed)" * r.changed,
                    r.likelier,
                    f"{r.doubt:.3f}",
                ],
            )
        )
        for r in rows.groupby(["dataset", "booster"]).head(_SHOWN).itertuples()
    ]
    about = (
        "A booster that models label noise is never told its rate. It estimates the labels that "
        "are wrong at random, not mix-ups between particular classes, which look like overlap. "
        "AUROC says how well its doubt singles out the rows that were changed. Only training rows "
        "are judged; they are numbered as in the file, and doubtful-rows.csv lists more."
    )
    return [
        about,
        Table(
            "Estimated noise", ["data", "labels", "booster", "wrong labels, %", "AUROC"], rates, 3
        ),
        Table(
            "The most doubtful labels",
            ["data", "booster", "row", "label", "likelier", "doubt"],
            listed,
            5,
        ),
    ]
