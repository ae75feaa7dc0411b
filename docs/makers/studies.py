"""The tables of the two published studies, beside their figures."""

from functools import partial
from importlib.resources import files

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


def random_problems() -> pd.DataFrame:
    cells = finals("madelon")
    bands = pd.cut(
        cells["noise"],
        [0, 0.1, 0.2, 0.3],
        labels=["0 to 10%", "10 to 20%", "20 to 30%"],
        include_lowest=True,
    )
    errors = cells.pivot_table(_ERROR, bands, "booster", observed=True)
    table = shown(errors[cells["booster"].unique()], 1, best_of="row")
    table.insert(0, "Problems", cells.groupby(bands, observed=True)["dataset"].nunique())
    return table.reset_index(names="Wrong labels")


def means(profile: str, column: str, columns: str, digits: int) -> pd.DataFrame:
    table = finals(profile).pivot_table(column, "booster", columns, sort=False)
    return shown(table, digits, best_of="column").reset_index(names="Booster")


def networks(profile: str) -> pd.DataFrame:
    both = _beside_published(profile).droplevel(["condition", "dataset"])
    if profile != "mnist-short":  # the published networks are others
        both["published_pct"] = float("nan")
    by_round = _with_brackets(both).T.add_prefix("T = ")
    titles = {"worst_tenth_error_pct": "Worst tenth of the classes", "top5_error_pct": "Top-5"}
    last = finals(profile).groupby("booster")[[*summary(profile).filter(titles)]].mean()
    return by_round.join(shown(last.rename(columns=titles))).reset_index(names="Booster")


TABLES = {
    "trees-clean": partial(trees, "clean"),
    "trees-noisy": partial(trees, "20% noise"),
    "trees-claims": tree_claims,
    "random-problems": random_problems,
    "noise-sweep": partial(means, "noise-sweep", _ERROR, "condition", 1),
    "long-servedio": partial(means, "long-servedio", _ERROR, "condition", 2),
    "costs": partial(means, "costs", "test_cost", "dataset", 3),
    "mnist-short": partial(networks, "mnist-short"),
    "cifar100-cpu": partial(networks, "cifar100-cpu"),
}
