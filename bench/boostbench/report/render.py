"""A study's report as files: HTML, Markdown, LaTeX, CSV and figures."""

import matplotlib
import pandas as pd

from boostbench.data.formats.formulas import inert
from boostbench.report.blocks import Picture, Section
from boostbench.report.canvas import RC
from boostbench.report.page import Page
from boostbench.report.privacy import FOR_MLFLOW, is_private
from boostbench.report.sections import answer
from boostbench.report.templating import templates
from boostbench.results.metrics import METRICS
from boostbench.results.study import Study
from boostbench.results.true_labels import ON_TRUE_LABELS

_CURVE_COLUMNS = [
    *("dataset", "booster", "noise", "seed", "round", "test_error_pct", "train_error_pct"),
    *("test_cost", "fit_seconds", "condition", "fold", "rounds_fitted", "device"),
    *("top5_error_pct", "worst_tenth_error_pct"),
]
_MEAN_COLUMNS = ["dataset", "condition", "booster", "round", "mean", "sd", "seeds", "short"]
Files = dict[str, str | bytes]


def render(study: Study) -> Files:
    """For a user's own data, the folder `FOR_MLFLOW` has a copy that holds scores alone."""
    page = Page(study)
    with matplotlib.rc_context(RC):
        summary, details = page.summary(), page.details()
    context = {
        "study": study,
        "verdicts": answer.verdicts(page.comparisons),
        "caveats": answer.caveats(page.comparisons[0]),
        "summary": summary,
    }

    def pages(details: list[Section]) -> Files:
        files: Files = {
            name: templates().get_template(f"{name}.j2").render(context, details=details)
            for name in ("report.html", "report.md", "tables.tex")
        }
        for block in (block for section in [summary, *details] for block in section.blocks):
            if isinstance(block, Picture):
                files[f"figures/{block.name}.png"] = block.png
                files[f"figures/{block.name}.pdf"] = block.pdf
        return files

    scores = {name: _csv(frame) for name, frame in _frames(page).items()}
    files = pages(details) | scores
    if page.doubtful is not None:
        files["doubtful-rows.csv"] = _csv(page.doubtful.map(inert))
    if is_private(study):
        copy = pages(page.scores_only(details)) | scores
        files |= {f"{FOR_MLFLOW}/{name}": content for name, content in copy.items()}
    return files


def _csv(frame: pd.DataFrame) -> str:
    return frame.round(5).to_csv(index=False, lineterminator="\n")


def _frames(page: Page) -> dict[str, pd.DataFrame]:
    curves = page.study.curves.filter(_CURVE_COLUMNS)
    metrics = [metric.column for metric in [*METRICS.values(), *ON_TRUE_LABELS.values()]]
    at_last_round = [name for name in metrics if name not in curves]
    frames = {
        "errors.csv": curves.join(page.study.finals.filter(at_last_round)),
        "summary.csv": page.errors[[*_MEAN_COLUMNS, "published_pct", "low", "high"]],
    }
    if page.costs is not None:
        frames["costs.csv"] = page.costs[[*_MEAN_COLUMNS, "low", "high"]]
    if page.on_true_labels:
        by_metric = {each.metric.estimates: each.estimates for each in page.on_true_labels}
        frames["true-labels.csv"] = pd.concat(by_metric, names=["metric"]).reset_index("metric")
    return frames
