"""The tables of the network boosters on frozen features."""

import pandas as pd
from scipy.stats import ttest_rel

from makers.summaries import finals, shown, summary

_ERROR, _WORST = "test_error_pct", "worst_tenth_error_pct"
_CONTROL = "plain-ensemble"
_NOISY = "recorded noise"


def frozen() -> pd.DataFrame:
    by_round = summary("cifar100-frozen").pivot_table(_ERROR, "booster", "round", sort=False)
    table = by_round.add_prefix("T = ")
    table["Ten worst classes"] = finals("cifar100-frozen").groupby("booster")[_WORST].mean()
    return shown(table, best_of="column").reset_index(names="Booster")


def frozen_gaps() -> pd.DataFrame:
    """Each booster less the plain ensemble, with a 95% interval from the paired seeds."""
    table = {}
    for title, column in {"All classes": _ERROR, "Ten worst classes": _WORST}.items():
        by_seed = finals("cifar100-frozen").pivot_table(column, "seed", "booster", sort=False)
        control = by_seed.pop(_CONTROL)
        table[title] = {booster: _gap(errors, control) for booster, errors in by_seed.items()}
    return pd.DataFrame(table).reset_index(names="Booster")


def _gap(errors: pd.Series, control: pd.Series) -> str:
    low, high = ttest_rel(errors, control).confidence_interval()
    text = f"{(errors - control).mean():+.2f} ({low:+.2f} to {high:+.2f})"
    return text if low <= 0 <= high else f"**{text}**"


def human_noise() -> pd.DataFrame:
    table = finals("cifar-n").pivot_table(_ERROR, "booster", ["dataset", "condition"], sort=False)
    table.columns = [", ".join(names) for names in table.columns]
    return shown(table, best_of="column").reset_index(names="Booster")


def human_noise_removed() -> pd.DataFrame:
    """Of the error that the noise adds to the plain ensemble, the share that a booster avoids."""
    errors = finals("cifar-n").pivot_table(_ERROR, ["condition", "booster"], "dataset", sort=False)
    noisy, clean = errors.loc[_NOISY], errors.loc["clean"]
    removed = (noisy.loc[_CONTROL] - noisy) / (noisy.loc[_CONTROL] - clean.loc[_CONTROL])
    return shown(100 * removed.filter(like="noise-aware", axis=0), 0).reset_index(names="Booster")


def human_noise_doubts() -> pd.DataFrame:
    titles = {
        "doubt_precision": "Average precision",
        "doubt_auroc": "AUROC",
        "wrong_estimate": "Estimated noise rate",
    }
    noisy = finals("cifar-n").dropna(subset=list(titles))
    table = noisy.groupby(["dataset", "booster"], sort=False)[list(titles)].mean()
    return shown(table.rename(columns=titles), 3).reset_index(names=["Data", "Booster"])


TABLES = {
    "cifar100-frozen": frozen,
    "cifar100-frozen-gaps": frozen_gaps,
    "cifar-n": human_noise,
    "cifar-n-removed": human_noise_removed,
    "cifar-n-doubts": human_noise_doubts,
}
