"""Label noise as boosters see it: how well they find wrong labels, and which rows they doubt."""

from collections import Counter

import pandas as pd

from boostbench.report.blocks import Block, Table, Value
from boostbench.report.statistics.standings import by_cell, mean_over_datasets, without_gaps
from boostbench.report.summary import MANY
from boostbench.report.wording import counted, labels, number
from boostbench.results.study import GROUP, Study

_SHOWN = 10  # rows, of each data set and booster
_WORTH_SHOWING, _WORTH_LISTING = 0.05, 0.0005  # the least doubt on the page, and in the CSV file
_LEAST_RATE = 0.005
_ROW = ["dataset", "booster", "row", "label", "changed"]
_CAUTION = (
    "A booster can only doubt a label that disagrees with the rows like it. Wrong labels that "
    "follow a pattern look right to it, so a low estimate or a short list says nothing of how many "
    "there are. Only checking rows can."
)


def doubtful_rows(study: Study) -> pd.DataFrame | None:
    """From each data set's fits with the least added noise, so that the doubts are its own."""
    judged = [(cell, result) for cell, result in study.done if "doubtful" in result.details]
    if not judged:
        return None
    rates = study.finals.groupby(["dataset", "condition"])["noise"].mean()
    least = set(rates.groupby("dataset").idxmin())
    rows = pd.DataFrame(
        [
            {"dataset": cell.dataset, "booster": cell.name, "condition": cell.noise.name} | row
            for cell, result in judged
            if (cell.dataset, cell.noise.name) in least
            for row in study.doubtful(result)
        ],
        columns=[*_ROW, "likelier", "doubt", "condition"],
    )
    rows = rows.groupby(_ROW, sort=False, as_index=False).agg(
        likelier=("likelier", "first"),
        doubt=("doubt", "mean"),
        condition=("condition", "first"),
        fits=("doubt", "size"),
    )
    rows = rows[rows["doubt"] >= _WORTH_LISTING]
    return rows.sort_values(["dataset", "booster", "doubt"], ascending=[True, True, False])


def blocks(study: Study, doubtful: pd.DataFrame | None) -> list[Block]:
    if doubtful is None:
        return []
    if len(study.datasets) > MANY:
        return [*_finding(study), _CAUTION]
    return [*_finding(study), _CAUTION, *_estimates(study), *_most_doubtful(study, doubtful)]


def _finding(study: Study) -> list[Table]:
    rows = []
    scored = study.finals.dropna(subset="doubt_auroc")
    for condition, part in scored.groupby("condition", sort=False):
        shared = without_gaps(by_cell(part, "doubt_auroc"))
        precision, auroc, rate = (
            mean_over_datasets(by_cell(part, column).reindex_like(shared))
            for column in ("doubt_precision", "doubt_auroc", "wrong_share")
        )
        rows += [
            [
                Value(name, detail=labels(condition)),
                Value(number(precision[name], ".3f")),
                Value(f"{auroc[name]:.3f}"),
                Value(f"{rate[name]:.3f}"),
            ]
            for name in precision.sort_values(ascending=False).index
        ]
    header = ["booster", "average precision", "AUROC", "share wrong"]
    note = (
        "How well a booster's doubt singles out the training labels that are known to be wrong, as "
        "a mean over the cells that all of these boosters have. Higher is better. Guessing gives "
        "an average precision near the share wrong, and an AUROC of 0.5."
    )
    return [Table("Finding wrong labels", header, rows, note=note, label="doubts")] if rows else []


def _estimates(study: Study) -> list[Table]:
    if (fits := study.finals.dropna(subset="wrong_estimate")).empty:
        return []
    columns = ["wrong_estimate", "wrong_low", "wrong_high"]
    means = fits.groupby(GROUP, sort=False)[columns].mean()
    boosters = list(means.index.unique("booster"))
    rows = []
    for (dataset, condition), part in means.groupby(["dataset", "condition"], sort=False):
        rates = part.droplevel(["dataset", "condition"]).reindex(boosters).to_numpy()
        rows.append([Value(dataset, detail=labels(condition)), *(_rate(*rate) for rate in rates)])
    caption = "Each booster's estimate of the share of labels that are wrong, in %"
    note = (
        "No booster is told the rate, and an estimate counts only the wrong labels that it can "
        "detect. A range runs from the noise that is evident to the share of labels that held-out "
        "models disagree with or, with checked rows, is a 95% interval."
    )
    return [Table(caption, ["data", *boosters], rows, note=note)]


def _rate(estimate: float, low: float, high: float) -> Value:
    said = "cannot tell" if estimate < _LEAST_RATE else number(100 * estimate, ".1f")
    return Value(said, detail="" if pd.isna(high) else f"{100 * low:.1f} to {100 * high:.1f}")


def _most_doubtful(study: Study, doubtful: pd.DataFrame) -> list[Table]:
    fits = Counter((cell.dataset, cell.name, cell.noise.name) for cell, _ in study.done)
    shown = doubtful[doubtful["doubt"] >= _WORTH_SHOWING]
    note = (
        "Doubt is the booster's probability that the label is wrong, as a mean over the fits that "
        "list the row. Only training rows are judged. They are numbered as in the file, and "
        "doubtful-rows.csv has more."
    )
    tables: list[Table] = []
    for key, part in shown.groupby(["dataset", "booster", "condition"], sort=False):
        dataset, booster, condition = key
        rows = [
            [
                Value(str(row.row)),
                Value(row.label, detail="known to be wrong" if row.changed else ""),
                Value(row.likelier),
                Value(f"{row.doubt:.3f}"),
                Value(str(row.fits)),
            ]
            for row in part.head(_SHOWN).itertuples()
        ]
        caption = (
            f"The labels of {dataset} that {booster} doubts most, from "
            f"{counted(fits[key], 'fit')} with {labels(condition)}"
        )
        header = ["row", "label", "likelier", "doubt", "fits"]
        tables.append(Table(caption, header, rows, left=3, note="" if tables else note))
    return tables
