"""Users' own boosters, and other libraries' classifiers."""

import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.svm import SVC

from boostbench.data.loading import load
from boostbench.data.splits import Split
from boostbench.planning.config import Profile
from boostbench.planning.plan import make_plan
from boostzoo.peers.light_gbm import LightGBM

PICKY = """
from boostzoo import SAMME

class Picky(SAMME):
    def decline(self, problem):
        return "it wants few features" if problem.features > 4 else None
"""


def test_plugins_and_import_paths_run_together(workspace):
    workspace.run("boostbench", "new-booster", "my-own")
    assert "already" in workspace.run("boostbench", "new-booster", "my-own", ok=False)
    workspace.plugin("broken", "import absent_module")
    workspace.plugin("picky", PICKY)
    workspace.plugin("helper", "VALUE = 1")
    boosters = {name: {} for name in ("my-own", "broken", "picky")}
    boosters |= {"svm": {"booster": "sklearn.svm.SVC", "C": 3}}
    boosters |= {"sklearn.ensemble.GradientBoostingClassifier": {"max_depth": 1}}
    workspace.profile(datasets=["iris", "wine"], seeds=1, rounds=6, boosters=boosters)
    said = workspace.stages(ok=False)
    report = (workspace.path / "results/test/report.html").read_text()
    for text in "plugins.broken failed to import: ModuleNotFoundError", "it wants few features":
        assert text in said
        assert text in report
    errors = pd.read_csv(workspace.path / "results/test/errors.csv").query("dataset == 'wine'")
    curves = errors.groupby("booster")["test_error_pct"].agg(list)
    assert len(curves) == 3

    data = load("wine")
    train, test = ((data.X[rows], data.y[rows]) for rows in Split().rows(data, 0, None))
    assert curves["svm"] == pytest.approx([100 - 100 * SVC(C=3).fit(*train).score(*test)])
    peer = GradientBoostingClassifier(n_estimators=6, max_depth=1, random_state=0).fit(*train)
    expected = [100 * (labels != test[1]).mean() for labels in peer.staged_predict(test[0])]
    assert curves["sklearn.ensemble.GradientBoostingClassifier"] == pytest.approx(
        expected, abs=1e-4
    )

    listed = workspace.run("boostbench", "list")
    assert ("absent_module" in listed, "cap on each row" in listed, "helper" in listed) == (
        True,
        True,
        False,
    )


def test_check_passes_the_example_and_says_what_to_change(workspace):
    workspace.run("boostbench", "new-booster", "mine")
    assert "keeps the contract" in workspace.run("boostbench", "check", "mine")
    good = (workspace.path / "plugins/mine.py").read_text()
    bad = good.replace("task.weights.copy()", "task.weights").replace(
        "max(weights[wrong].sum(), 1e-10)", "weights[wrong].sum()"
    )
    workspace.plugin("mine", bad)
    said = workspace.run("boostbench", "check", "mine", ok=False)
    assert "FAILED  inputs are left alone" in said
    assert "Put a floor under the error" in said


def test_a_missing_extra_is_a_skip_with_its_install_command(monkeypatch):
    monkeypatch.setattr(LightGBM, "requires", {"not_installed": LightGBM.requires["lightgbm"]})
    profile = Profile.model_validate({"datasets": ["iris"], "boosters": ["samme", "lightgbm"]})
    plan = make_plan("test", profile)
    assert {cell.name for cell in plan.cells} == {"samme"}
    assert 'pip install ".[peers]"' in plan.skipped["lightgbm"]


def test_cells_can_be_left_out_or_set_apart_by_data_set():
    boosters = {"samme": {"max_depth": 2, "by_dataset": {"wine": {"max_depth": 3}}}, "sm-boost": {}}
    exclude = [{"dataset": "iris", "noise": 0.2}, {"booster": "sm-boost", "noise": 0}]
    given = {"datasets": ["iris", "wine"], "noise": [0, 0.2], "seeds": 1, "exclude": exclude}
    cells = make_plan("test", Profile.model_validate(given | {"boosters": boosters})).cells
    assert [(c.dataset, c.noise.rate, c.params.get("max_depth")) for c in cells] == [
        ("iris", 0, 2),
        ("wine", 0, 3),
        ("wine", 0.2, 3),
        ("wine", 0.2, None),
    ]
