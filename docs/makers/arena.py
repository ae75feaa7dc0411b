"""The arena's tables. Ranks and verdicts are the report's own."""

from functools import cache

import pandas as pd
from scipy.stats import gmean

from boostbench.report.statistics.standings import Standings, by_condition, standings
from boostbench.results.metrics import METRICS
from makers.summaries import FOLDER, finals, shown

_CONDITIONS = {
    "clean": "As given",
    "20% noise": "Symmetric",
    "lopsided noise": "Lopsided",
    "20% instance noise": "Instance",
}
_CROWDS = "recorded noise"
_OURS, _LIBRARIES = "noise-aware", ["lightgbm", "xgboost", "catboost", "sklearn-hgb"]
_LOSSES = {
    "error": "Error",
    "balanced-error": "Balanced error",
    "auc": "1 – AUC",
    "log-loss": "Log loss",
}


@cache
def _overall(metric: str) -> Standings:
    return standings(finals("arena"), METRICS[metric])


@cache
def _by_condition(metric: str) -> dict[str, Standings]:
    found = by_condition(finals("arena"), METRICS[metric])
    return {label: found[condition] for condition, label in _CONDITIONS.items()}


def verdicts() -> pd.DataFrame:
    rows = [
        [_LOSSES[metric], label, f"**{ranked.leader}**", ", ".join(ranked.level) or "none"]
        for metric in ("error", "log-loss")
        for label, ranked in (_by_condition(metric) | {"All": _overall(metric)}).items()
    ]
    return pd.DataFrame(rows, columns=["By", "Labels", "Best mean rank", "Level with it"])


def ranks() -> pd.DataFrame:
    overall = _overall("error").table
    columns = {label: s.table["mean_rank"] for label, s in _by_condition("error").items()}
    columns |= {
        "All": overall["mean_rank"],
        "All, by log loss": _overall("log-loss").table["mean_rank"],
    }
    table = shown(pd.DataFrame(columns).loc[overall.index], 1, best_of="column")
    return (
        table.join(shown(overall[["seconds"]], 1))
        .rename(columns={"seconds": "Seconds"})
        .reset_index(names="Booster")
    )


def relative_losses() -> pd.DataFrame:
    overall = _overall("error").table
    ratios = {label: _overall(metric).table["relative_loss"] for metric, label in _LOSSES.items()}
    table = shown(pd.DataFrame(ratios).loc[overall.index], 2, best_of="column")
    added = shown(overall[["added_error_pct"]], 1).set_axis(
        ["Points of error that noise adds"], axis=1
    )
    return table.join(added).reset_index(names="Booster")


def ours_against_the_best_library() -> pd.DataFrame:
    order = _overall("error").table.index
    rival, rows = next(name for name in order if name in _LIBRARIES), []
    for label in _CONDITIONS.values():
        row = {f"Ours over {rival}": label}
        for metric in "error", "auc", "log-loss":
            losses = METRICS[metric].loss(_by_condition(metric)[label].scores)
            row[_LOSSES[metric]] = _ratios(losses[_OURS], losses[rival])
        rows.append(row)
    return pd.DataFrame(rows)


def tuned_against_untuned() -> pd.DataFrame:
    tuned = _by_condition("log-loss")[_CONDITIONS["clean"]].scores.droplevel("condition")
    untuned = pd.read_csv(FOLDER / "untuned-peers.csv", index_col="dataset")
    rows = [[name, _ratios(tuned[name], losses)] for name, losses in untuned.items()]
    return pd.DataFrame(rows, columns=["Library", "Log loss, tuned over untuned"])


def crowds() -> pd.DataFrame:
    cells = finals("arena").query("condition == @_CROWDS").set_index(["booster", "dataset"])
    error, loss = (cells[column].unstack() for column in ("test_error_pct", "log_loss"))
    table = shown(error, 1, "column").add_suffix(", error in %")
    table = table.join(shown(loss, 2, "column").add_suffix(", log loss"))
    return table.loc[error.mean(axis=1).sort_values(kind="stable").index].reset_index(
        names="Booster"
    )


def doubts() -> pd.DataFrame:
    cells = finals("arena").dropna(subset="doubt_precision")
    labels = cells["condition"].map(_CONDITIONS | {_CROWDS: "Crowds"})
    means = cells.groupby([labels, "booster"], sort=False)[
        ["doubt_precision", "doubt_auroc"]
    ].mean()
    parts = [
        shown(means[column].unstack(sort=False), 3, "row", "max").add_prefix(f"{title}, ")
        for column, title in {
            "doubt_precision": "Average precision",
            "doubt_auroc": "AUROC",
        }.items()
    ]
    return pd.concat(parts, axis=1).reset_index(names="Noise")


def _ratios(losses: pd.Series, others: pd.Series) -> str:
    """The geometric mean, then the median and the wins."""
    ratios = (losses / others).dropna()
    return f"{gmean(ratios):.3f} ({ratios.median():.3f}; {(ratios < 1).sum()} of {len(ratios)})"


TABLES = {
    "arena-verdicts": verdicts,
    "arena-ranks": ranks,
    "arena-losses": relative_losses,
    "arena-ours": ours_against_the_best_library,
    "arena-untuned": tuned_against_untuned,
    "arena-crowds": crowds,
    "arena-doubts": doubts,
}
