"""The manual's examples run."""

import re
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

REPO = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPO / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    ["README.md", "docs/boosters.md", "docs/noise-aware.md", "docs/networks.md", "docs/trees.md"],
)
def test_python_examples(page):
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    assert names["model"].history_


def test_every_table_of_results_is_what_its_summary_gives(monkeypatch):
    monkeypatch.syspath_prepend(REPO / "docs")
    tables = import_module("tables")
    assert "<!-- table: arena-ranks -->" in tables.PAGES[0].read_text("utf-8")
    for page in tables.PAGES:
        assert page.read_text("utf-8") == tables.rewritten(page), "Run: python docs/tables.py"


def test_links_within_the_manual_lead_somewhere():
    def anchors(page):
        titles = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for page in [*REPO.glob("*.md"), *REPO.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"


def test_the_example_profile(workspace):
    (workspace.path / "params.yaml").write_text(blocks("docs/profiles.md", "yaml")[0])
    assert "Test cost" in workspace.run("boostbench", "stage", "plan", "fetch", "run", "publish")
    errors = pd.read_csv(workspace.path / "results/mine/errors.csv").query("round == 50")
    summary = pd.read_csv(workspace.path / "results/mine/summary.csv").query("round == 50")
    assert len(errors) == (2 + 1) * 3 * 3 * 3  # seeds, folds, noise, boosters
    # Folds are averaged within a seed, and do not count as seeds.
    assert summary.groupby("dataset")["seeds"].max().to_dict() == {"iris": 1, "wine": 2}


def test_the_tutorial(workspace):
    workspace.plugin("logitboost", blocks("docs/your-booster.md", "python")[0])
    for line in blocks("docs/your-booster.md", "sh")[0].splitlines():
        workspace.run(*line.split())
    summary = pd.read_csv(workspace.path / "results/run-wine/summary.csv")
    assert summary.query("booster == 'logitboost' and condition == 'clean'")["mean"].iloc[-1] < 10
