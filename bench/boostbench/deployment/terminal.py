"""What `fit` and `predict` print."""

from collections import Counter
from itertools import islice

from boostbench.console import console, print_table
from boostbench.deployment.card import Card, Importances, Scores
from boostbench.deployment.new_rows import NewRows
from boostbench.errors import some
from boostbench.results.metrics import METRICS, Metric
from boostbench.results.true_labels import ON_TRUE_LABELS

_MOST_LISTED = 10
_BAR = 30  # characters, for the column that matters most
_LONGEST_EXAMPLE = 40


def show_card(card: Card) -> None:
    checked = f", of which {card.checked_rows:,} were checked" if card.checked_rows else ""
    console.print(f"\nFitted {card.booster} to {card.rows:,} rows{checked}.")
    if threshold := card.threshold:
        console.print(
            f"It predicts {threshold.positive!r} from a probability of {threshold.value:.3g}, "
            f"for {threshold.aim}."
        )
    _show_scores(card)
    if card.importances:
        _show_importances(card.importances)


def _show_scores(card: Card) -> None:
    parts = {"Held out": card.held_out} | ({"Test": card.test} if card.test else {})
    lines = [["rows", *(f"{scores.rows:,}" for scores in parts.values())]]
    figures = [_figures(scores, card) for scores in parts.values()]
    names = dict.fromkeys(name for each in figures for name in each)
    lines += [[name, *(each.get(name, "") for each in figures)] for name in names]
    title = f"Scores, on rows held out by {card.held_out.method}"
    print_table(title, ["", *parts], lines, left=1)
    if card.held_out.intervals:
        console.print("The checked rows estimate these for the true classes, with 95% intervals.")


def _figure(metric: Metric, scores: Scores) -> str:
    value = f"{scores.metrics[metric.column]:.{metric.digits}f}"
    if metric.column not in scores.intervals:
        return value
    low, high = scores.intervals[metric.column]
    return f"{value} ({low:.{metric.digits}f} to {high:.{metric.digits}f})"


def _figures(scores: Scores, card: Card) -> dict[str, str]:
    metrics = ON_TRUE_LABELS if scores.intervals else METRICS
    figures = {
        metric.title.removeprefix("test "): _figure(metric, scores)
        for metric in metrics.values()
        if metric.column in scores.metrics
    }
    for name in card.classes if len(card.classes) == 2 else ():
        for measure, shares in ("recall", scores.recall), ("precision", scores.precision):
            if name in shares:
                figures[f"{measure} of {name!r}"] = f"{shares[name]:.3f}"
    return figures


def _show_importances(importances: Importances) -> None:
    shares = dict(islice(importances.shares.items(), _MOST_LISTED))
    largest = max(shares.values())
    lines = [
        [some([name]), "#" * round(_BAR * share / largest), f"{100 * share:.1f}%"]
        for name, share in shares.items()
        if share > 0
    ]
    if lines:
        title = f"The columns that matter, by {importances.method}"
        print_table(title, ["Column", "", "Share"], lines, left=2)


def show_predictions(rows: NewRows, counts: Counter[str]) -> None:
    for note in rows.notes:
        console.print(note)
    if empty := rows.encoder.empty_rows:
        console.print(f"Rows with nothing to predict from: {len(empty):,}, from row {empty[0]}.")
    if unread := rows.encoder.unread:
        lines = [
            [
                some([name]),
                gaps.cause,
                some([gaps.example[:_LONGEST_EXAMPLE]]),
                f"{gaps.first_row}",
                f"{gaps.count:,}",
            ]
            for name, gaps in unread.items()
        ]
        header = ["Column", "Cause", "Such as", "First row", "Cells"]
        print_table("Cells that were read as gaps", header, lines, left=3)
        console.print()
    classes = some([f"{count:,} {name!r}" for name, count in counts.most_common()], _MOST_LISTED)
    console.print(f"Predicted {counts.total():,} rows: {classes}.")
