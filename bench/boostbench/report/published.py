"""The figures of the two studies that this project repeats, to set beside ours."""

from pathlib import Path

import pandas as pd
from scipy.stats import gmean

from boostbench.results.study import Study

_FAR_OFF = 1.25  # our error over the published one


def with_published(study: Study, summary: pd.DataFrame, metric: str) -> pd.DataFrame:
    """`summary`, with `published_pct` where a study reports the same setting."""
    published = pd.read_csv(Path(__file__).with_name("published.csv"), keep_default_na=False)
    standard = [name for name, facts in study.facts.items() if facts.standard]
    published = published[(published.pop("metric") == metric) & published["dataset"].isin(standard)]
    rates = {
        name: noise.rate
        for name, noise in study.conditions.items()
        if noise.kind == "symmetric" and not (noise.between or noise.checked)
    }
    # The studies had no costs. A booster under a name of its own is taken to differ from theirs.
    like = {}
    for name, cell in study.boosters.items():
        network = str(cell.params.get("estimator", ""))
        if name in (cell.booster, f"{cell.booster}-{network}") and cell.costs is None:
            like[name] = f"{cell.booster}/{network}"
    published["like"] = published.pop("booster") + "/" + published.pop("network")
    keyed = summary.assign(
        noise=summary["condition"].map(rates).astype(float),
        like=summary["booster"].map(lambda name: like.get(name, "")),
    )
    return keyed.merge(published, how="left").drop(columns=["noise", "like"])


def sources(summary: pd.DataFrame) -> list[str]:
    """Where the published figures come from, and how ours compare."""
    both = summary.dropna(subset="published_pct")
    if both.empty:
        return []
    said = (
        "Square brackets hold the published figure: for trees from M. Geist, Soft-max boosting "
        "(slides, 2017), and for networks from Deep Boosting of Diverse Experts."
    )
    if len(ratios := (both["mean"] / both["published_pct"])[both["last"]]):
        said += (
            f" At the last round, our error is {gmean(ratios):.2f} times the published one, by "
            f"geometric mean. Figures over {_FAR_OFF} times theirs: {(ratios > _FAR_OFF).sum()} "
            f"of {len(ratios)}."
        )
    return [said]
