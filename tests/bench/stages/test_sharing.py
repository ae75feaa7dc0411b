"""A study travels through a real DVC remote, and DVC never costs the store a result."""

import json
from importlib.metadata import version

from boostbench.data.loading import load

SMALL = {"datasets": ["iris"], "boosters": ["samme", "sm-boost"], "rounds": 5}


def files(workspace, *names):
    return [(workspace.path / "results/test" / name).read_bytes() for name in names]


def test_a_study_reaches_a_second_clone_and_dvc_loses_no_result(workspace, tmp_path):
    def push(**settings):
        workspace.profile(**SMALL, **settings)
        workspace.run("dvc", "repro")
        workspace.commit()
        workspace.run("dvc", "push")

    workspace.run("dvc", "remote", "add", "-d", "folder", str(tmp_path / "remote"))
    push(seeds=1)
    clone = workspace.clone(tmp_path / "clone")
    assert json.loads(files(clone, "data-hashes.json")[0]) == {"iris": load("iris").hash()}
    assert [path.name for path in clone.path.glob("results/*/*")] == ["data-hashes.json"]

    clone.run("dvc", "pull")
    clone.run("boostbench", "report", "results/test")
    report = "report.md", "errors.csv", "tables.tex"
    assert files(clone, *report) == files(workspace, *report)

    # The co-author trains more, outside `dvc repro`, as an interrupted run would leave things.
    clone.profile(**SMALL, seeds=1, noise=[0, 0.2])
    assert "2 of 4 cells to train" in clone.stages()
    own = clone.stored()
    push(seeds=2)
    clone.run("git", "checkout", ".")
    clone.run("git", "pull")
    clone.run("dvc", "pull", "--force")
    assert clone.stored() == own
    clone.run("boostbench", "report", "results/test")
    assert files(clone, *report) == files(workspace, *report)
    assert "0 of 4 cells to train" in clone.run("dvc", "repro")
    assert own.items() < clone.stored().items()

    # Going back to the first study, which DVC has in its cache, keeps the later results too.
    own = clone.stored()
    clone.run("git", "checkout", "--force", "HEAD~")
    clone.run("dvc", "checkout")
    assert "0 of 2 cells to train" in clone.run("boostbench", "stage", "plan", "fetch", "run")
    assert clone.stored() == own


def test_an_experiment_in_a_temporary_copy_adds_to_the_real_store(workspace):
    workspace.profile(**SMALL, seeds=1)
    workspace.commit()
    workspace.run("dvc", "exp", "run", "--temp", "--name", "tried")
    assert len(stored := workspace.stored()) == 2
    workspace.run("dvc", "exp", "apply", "tried")
    assert workspace.stored() == stored
    assert {path.name for path in workspace.path.glob("results/test/shared/*-*.json")} == {*stored}


def test_a_new_workspace_commits_the_libraries_versions(workspace):
    lines = workspace.run("git", "show", "HEAD:constraints.txt").splitlines()
    assert {f"{name}=={version(name)}" for name in ("numpy", "scikit-learn", "dvc")} <= {*lines}
    assert not any(line.startswith("boostbench") or "+" in line for line in lines)
