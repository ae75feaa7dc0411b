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
    "lopsided noise, 200 checked": "Lopsided, checked",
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


def _best_library() -> str:
    return next(name for name in _overall("error").table.index if name in _LIBRARIES)


def ours_against_the_best_library() -> pd.DataFrame:
    rival, rows = _best_library(), []
    for label in _CONDITIONS.values():
        row = {f"Ours over {rival}": label}
        for metric in "error", "auc", "log-loss":
            losses = METRICS[metric].loss(_by_condition(metric)[label].scores)
            row[_LOSSES[metric]] = _ratios(losses[_OURS], losses[rival])
        row["Log loss over 1.10"] = str((losses[_OURS] > 1.1 * losses[rival]).sum())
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


def noise_rates() -> pd.DataFrame:
    cells = finals("arena").query("booster == @_OURS")
    truth, low, high = (cells[f"wrong_{name}"] for name in ("share", "low", "high"))
    figures = pd.DataFrame(
        {
            "Wrong, in %": truth,
            "Estimate": cells["wrong_estimate"],
            "Mean miss": (cells["wrong_estimate"] - truth).abs(),
            "Width of the interval": high - low,
            "Held-out disagreement": cells["disagreement"],
        }
    )
    labels = cells["condition"].map(_CONDITIONS | {_CROWDS: "Crowds"})
    parts = {label: labels == label for label in labels.unique()} | {"All": labels.notna()}
    means = pd.DataFrame({label: figures[rows].mean() for label, rows in parts.items()})
    table, holds = shown(100 * means.T, 1), truth.between(low, high)
    table["It holds the truth"] = [f"{holds[r].sum()} of {r.sum()}" for r in parts.values()]
    return table.reset_index(names="Labels")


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
    "arena-rates": noise_rates,
}
