"""The store, and studies that outlive the code that made them."""

import json
import pickle
import shutil
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import boostzoo
from boostbench import cli
from boostbench.data.facts import describe
from boostbench.data.loading import load
from boostbench.errors import UserError
from boostbench.executors.worker import Job, run_job
from boostbench.planning import plugins
from boostbench.planning.config import Profile
from boostbench.planning.plan import make_plan
from boostbench.results.record import write_record
from boostbench.results.store import Store, read
from boostbench.results.study import Study
from boostzoo.base import Round

FIXTURES = Path(__file__).parents[2] / "fixtures"


class Chatty(boostzoo.SAMME):
    def boost(self, task, weights, seed):
        done = super().boost(task, weights, seed)
        return Round(done.member, done.vote, {"noise": 7, "seed": 8, "auc": 9, "odd": np.nan})


def trained(folder, **settings):
    """A study, trained in this process. Only the cells that the store lacks are."""
    given = {"datasets": ["wine"], "boosters": ["samme"], "seeds": 1, "rounds": 10} | settings
    plan, store = make_plan("test", Profile.model_validate(given)), Store(folder / "cells")
    facts = {name: describe(source, load(name, source)) for name, source in plan.sources.items()}
    for cell in plan.cells:
        job = Job(cell, plan.sources[cell.dataset], facts[cell.dataset].hash, "cpu", folder)
        if not store.has(cell, job.key, "cpu"):
            store.save(*run_job(job, 1)[:2])
    write_record(plan, facts, folder)
    return Study.open(folder)


def report(monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["boostbench", "report", *map(str, words)])
    cli.main()


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-2-run"])
def test_a_store_of_an_earlier_release_gives_its_old_errors(name, tmp_path, monkeypatch):
    with tarfile.open(FIXTURES / "stores.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    old = pd.read_csv(tmp_path / name / "errors.csv")
    report(monkeypatch, tmp_path / name)
    new, keys = pd.read_csv(tmp_path / name / "errors.csv"), [*old.columns[:5]]
    pd.testing.assert_frame_equal(
        *(frame[old.columns].sort_values(keys, ignore_index=True) for frame in (new, old))
    )
    assert (tmp_path / name / "report.html").exists()
    with pytest.raises(SystemExit, match="No result has its AUC"):
        report(monkeypatch, tmp_path / name, "--metric", "auc")


@pytest.mark.parametrize("path", [FIXTURES / "format-1.json", *FIXTURES.glob("format-2/*")])
def test_an_earlier_result_opens_whole(path):
    content = json.loads(path.read_text())
    assert read(path).model_dump(mode="json", include=set(content)) == content


def test_a_later_format_is_refused(tmp_path):
    trained(tmp_path)
    for path in sorted((tmp_path / "cells").glob("*.json")):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 4}))
        with pytest.raises(UserError, match="format 4"):
            Study.open(tmp_path)


def test_a_report_needs_no_booster_data_or_pickle(tmp_path, monkeypatch, capsys):
    study = trained(tmp_path / "first", boosters=["samme", "sklearn.svm.SVC"])
    shutil.copytree(tmp_path / "first/cells", tmp_path / "second/cells")
    for module, name in (plugins, "booster_class"), (pickle, "load"), (pickle, "loads"):
        monkeypatch.delattr(module, name)
    report(monkeypatch, tmp_path / "second", "--metric", "log-loss")
    last = pd.read_csv(tmp_path / "second/errors.csv").groupby("booster").tail(1)
    found = study.predictions(study.done[0][1])
    expected = metrics.log_loss(found.truth, found.probabilities.astype(float))
    assert last["log_loss"].tolist() == pytest.approx([expected, np.nan], abs=1e-4, nan_ok=True)
    assert f"{expected:.4f}" in capsys.readouterr().out


def test_the_study_is_the_last_plans_and_each_cell_ends_at_its_own_round(tmp_path):
    trained(tmp_path, boosters=["sm-boost"])
    boosters = {"mine": {"booster": "sm-boost", "by_dataset": {"iris": {"n_estimators": 4}}}}
    finals = trained(tmp_path, datasets=["wine", "iris"], boosters=boosters).finals
    assert finals[["booster", "round"]].to_numpy().tolist() == [["mine", 10], ["mine", 4]]
    assert len(list(tmp_path.glob("cells/*.npz"))) == 2


@pytest.mark.parametrize("suffix", [".json", ".npz"])
def test_a_file_cut_short_is_trained_again(suffix, tmp_path):
    study = trained(tmp_path, seeds=2)
    path = tmp_path / "cells" / f"{study.done[0][1].id}{suffix}"
    path.write_bytes(path.read_bytes()[:100])
    assert len(Study.open(tmp_path).missing) == 1
    assert trained(tmp_path, seeds=2).finals["auc"].equals(study.finals["auc"])


def test_a_new_release_of_a_library_retrains_but_the_old_result_still_shows(tmp_path):
    ((cell, result),), store = trained(tmp_path).done, Store(tmp_path / "cells")
    upgraded = cell.model_copy(update={"libraries": {"numpy": "9"}})
    assert store.has(cell, result.key, "cpu")
    assert not store.has(upgraded, result.key, "cpu")
    assert store.best(upgraded, result.key) == result


def test_a_boosters_history_cannot_overwrite_the_tables_columns(tmp_path):
    (last,) = trained(tmp_path, boosters=[f"{__name__}.Chatty"], noise=0.1).finals.itertuples()
    assert (last.noise, last.seed, last.own_noise, last.own_seed, last.own_auc) == (0.1, 0, 7, 8, 9)
    assert last.auc <= 1


def test_a_title_line_renumbers_the_doubtful_rows_and_trains_nothing(tmp_path):
    x = np.random.default_rng(0).normal(size=(120, 2))
    table = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": x[:, 0] > 0})
    table.loc[wrong := x[:, 0].argmax(), "y"] = False
    settings = {"boosters": ["noise-aware"], "folds": 2, "rounds": 40}
    for title in "", "Customers\n":
        (tmp_path / "a.csv").write_text(title + table.to_csv(index=False))
        study = trained(
            tmp_path, datasets=[{"path": str(tmp_path / "a.csv"), "target": "y"}], **settings
        )
        rows = [row for _, result in study.done for row in study.doubtful(result)]
        assert max(rows, key=lambda row: row["doubt"])["row"] == wrong + 2 + bool(title)
    assert len(list(tmp_path.glob("cells/*.npz"))) == 2
