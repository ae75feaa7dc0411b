"""What `boostbench run` compares when it is not told."""

import numpy as np
import pytest

from boostbench.data.own import Own
from boostbench.data.sources import resolve
from boostbench.planning import defaults
from boostbench.planning.config import Profile
from boostbench.planning.plan import make_plan


def sources_with(counts, folder):
    y = np.repeat(np.arange(len(counts)), counts)
    np.savez(folder / "rows.npz", X=np.random.default_rng(0).normal(size=(len(y), 2)), y=y)
    return resolve([Own(path=str(folder / "rows.npz"))])


@pytest.mark.parametrize(
    ("counts", "boosters", "metric"),
    [
        ([70, 30], [], None),
        ([90, 10], [], "auc"),
        ([90, 10], ["samme", "sklearn.svm.LinearSVC"], "balanced-error"),
        ([20] * 10, [], None),
        ([60, 60, 1], [], None),
        ([100, 100, 8], [], "auc"),
    ],
)
def test_a_rare_class_changes_the_metric_and_that_is_said(tmp_path, counts, boosters, metric):
    default = defaults.metric(sources_with(counts, tmp_path), boosters)
    assert default.settings.get("metric") == metric
    assert bool(default.said) == bool(metric)


@pytest.mark.parametrize("thorough", [False, True])
def test_libraries_have_one_setting_unless_thorough(tmp_path, thorough):
    sources = sources_with([6000, 6000], tmp_path)
    default = defaults.contestants(sources, thorough)
    profile = Profile.model_validate(default.settings | {"datasets": list(sources)})
    cells = {cell.name: cell for cell in make_plan("run", profile, sources=sources).cells}
    assert {"noise-aware", "sklearn-hgb", "linear", "commonest-class"} <= cells.keys()
    assert cells["sklearn-hgb"].params.get("search", True) == thorough
    assert (cells["sklearn-hgb"].split.most_train is None) == thorough
    assert ("one setting" in default.said) == ("8,000 rows" in default.said) == (not thorough)


@pytest.mark.parametrize("thorough", [False, True])
def test_embedded_images_get_small_networks_and_trees_only_if_thorough(thorough):
    sources = resolve([Own(path="cifar100", embed="default")])
    settings = defaults.contestants(sources, thorough).settings
    profile = Profile.model_validate(settings | {"datasets": ["cifar100"]})
    cells = {cell.name: cell for cell in make_plan("run", profile, sources=sources).cells}
    assert {"noise-aware-nets", "linear", "commonest-class"} <= cells.keys()
    assert ("noise-aware" in cells) == ("sklearn-hgb" in cells) == thorough
    assert cells["plain-ensemble"].params["estimator"] == "head"
    chosen = defaults.named(["plain-ensemble", "samme"], sources).settings["boosters"]
    assert chosen == {"plain-ensemble": settings["boosters"]["plain-ensemble"], "samme": {}}
