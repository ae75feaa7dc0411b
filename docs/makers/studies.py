"""The tables of the two published studies, beside their figures."""

from functools import partial
from importlib.resources import files

import numpy as np
import pandas as pd
from scipy.stats import gmean

from boostbench.report.statistics.standings import by_condition
from boostbench.results.metrics import METRICS
from makers.summaries import finals, shown, summary

_ERROR = "test_error_pct"
_CONDITIONS = {0.0: "clean", 0.2: "20% noise"}


def _beside_published(profile: str) -> pd.DataFrame:
    """Our mean error and `published_pct`, by condition, data set, round and booster."""
    keys = ["condition", "dataset", "round", "booster"]
    published = pd.read_csv(str(files("boostbench.report") / "published.csv")).query(
        "metric == @_ERROR"
    )
    published["condition"] = published["noise"].map(_CONDITIONS)
    published = published.drop_duplicates(keys).set_index(keys)["published_pct"]
    return summary(profile).groupby(keys, sort=False)[[_ERROR]].mean().join(published)


def _with_brackets(both: pd.DataFrame) -> pd.DataFrame:
    ours, theirs = (both[name].unstack(sort=False) for name in (_ERROR, "published_pct"))
    brackets = theirs.map(lambda value: "" if pd.isna(value) else f" ({value:g})")
    return shown(ours, best_of="row") + brackets


def trees(condition: str) -> pd.DataFrame:
    return _with_brackets(_beside_published("trees-small").loc[condition]).reset_index(
        names=["Data", "T"]
    )


def tree_claims() -> pd.DataFrame:
    last = _beside_published("trees-small").xs(1000, level="round")
    errors, ratios = last[_ERROR].unstack(sort=False), last[_ERROR] / last["published_pct"]
    ranked, curves = by_condition(finals("trees-small"), METRICS["error"]), summary("trees-small")
    weights = curves.groupby(["round", "booster"])["corrupted_weight_pct"].mean()
    rows = {
        "Our error over the published one, by geometric mean": ratios.groupby("booster").agg(gmean),
        "Points of error that 20% noise adds": (
            errors.loc["20% noise"] - errors.loc["clean"]
        ).mean(),
        "Weight on the wrong labels at T = 100, in %": weights[100],
        "The same at T = 1000": weights[1000],
    }
    for condition, standings in ranked.items():
        rows[f"Mean rank, {condition}"] = standings.table["mean_rank"]
        rows[f"Corrected p against the leader, {condition}"] = standings.table["p"].iloc[1:]
    table = pd.DataFrame(rows).T[errors.columns]
    table["all"] = pd.Series([gmean(ratios)], table.index[:1])
    return shown(table).reset_index(names="")


def means(profile: str, column: str, columns: str, digits: int) -> pd.DataFrame:
    table = finals(profile).pivot_table(column, "booster", columns, sort=False)
    return shown(table, digits, best_of="column").reset_index(names="Booster")


def mnist() -> pd.DataFrame:
    both = _beside_published("mnist").droplevel(["condition", "dataset"])
    by_round = _with_brackets(both).T.add_prefix("T = ")
    worst = finals("mnist").groupby("booster")[["worst_tenth_error_pct"]].mean()
    return by_round.join(shown(worst).set_axis(["Worst class"], axis=1)).reset_index(
        names="Booster"
    )


def ablation() -> pd.DataFrame:
    scores = summary("ablation").set_index(["variant", "condition", "dataset"])
    ratios = np.log(scores / scores.loc["As it is"]).groupby(["variant", "condition"], sort=False)
    table = np.exp(ratios.mean()).drop("As it is", level="variant").unstack(sort=False)
    titles = {"error": "Error", "log-loss": "Log loss"}
    table.columns = [f"{titles[metric]}, {labels}" for metric, labels in table.columns]
    return shown(table, 3).reset_index(names="Change")


TABLES = {
    "ablation": ablation,
    "trees-clean": partial(trees, "clean"),
    "trees-noisy": partial(trees, "20% noise"),
    "trees-claims": tree_claims,
    "long-servedio": partial(means, "long-servedio", _ERROR, "condition", 2),
    "costs": partial(means, "costs", "test_cost", "dataset", 3),
    "mnist": mnist,
}
