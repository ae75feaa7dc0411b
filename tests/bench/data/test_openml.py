"""OpenML's data sets, tasks and suites, from a server on loopback and from a mirror."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest

from boostbench.data import download
from boostbench.data.loading import load
from boostbench.data.splits import Split
from boostbench.planning.config import Profile
from boostbench.planning.plan import make_plan

ROWS = "@relation t\n@attribute row numeric\n@attribute y {a,b}\n@attribute x numeric\n@data\n"
ROWS += "".join(f"{n},{'ab'[n % 2]},{n * n}\n" for n in range(6))


def xml(root, **fields):
    return f'<oml:{root} xmlns:oml="http://openml.org/openml">{tags(**fields)}</oml:{root}>'


def tags(**fields):
    return "".join(
        value if name == "_" else f"<oml:{name}>{value}</oml:{name}>"
        for name, value in fields.items()
    )


def plan(name):
    profile = {"datasets": [name], "boosters": ["samme"], "seeds": 1}
    return make_plan("test", Profile.model_validate(profile))


@pytest.fixture
def server(serve, tmp_path, monkeypatch):
    import openml

    (folder := tmp_path / "site").mkdir()
    server = serve(folder)
    server.folder = folder
    pages = {"rows.arff": ROWS}
    pages["data/7"] = xml(
        "data_set_description",
        **{"id": 7, "name": "toy", "version": 1, "description": "Toy", "format": "ARFF"},
        url=f"{server.url}/rows.arff",
        md5_checksum=hashlib.md5(ROWS.encode()).hexdigest(),
        parquet_url=f"{server.url}/rows.pq",
        default_target_attribute="y",
        row_id_attribute="row",
    )
    kinds = {"row": "numeric", "y": "nominal", "x": "numeric"}
    features = (
        tags(
            feature=tags(
                index=n,
                name=name,
                data_type=kind,
                _=(tags(nominal_value="a") + tags(nominal_value="b")) * (name == "y"),
            )
        )
        for n, (name, kind) in enumerate(kinds.items())
    )
    pages["data/features/7"] = xml("data_features", _="".join(features))
    for task, folds in {1: [[0, 5], [1, 2], [3, 4]], 2: [[1, 4]]}.items():
        head = "@relation s\n@attribute type {TRAIN,TEST}\n@attribute rowid numeric\n"
        lines = (
            f"{'TEST' if row in test else 'TRAIN'},{row},0,{fold}\n"
            for fold, test in enumerate(folds)
            for row in range(6)
        )
        pages[f"splits{task}"] = (
            f"{head}@attribute repeat numeric\n@attribute fold numeric\n@data\n" + "".join(lines)
        )
        data = tags(data_set=tags(data_set_id=7, target_feature="y"))
        sizes = "".join(f'<oml:parameter name="{name}">1</oml:parameter>' for name in "ab")
        how = tags(
            estimation_procedure=tags(
                id=1, type="crossvalidation", data_splits_url=f"{server.url}/splits{task}", _=sizes
            )
        )
        inputs = f'<oml:input name="source_data">{data}</oml:input>'
        inputs += f'<oml:input name="estimation_procedure">{how}</oml:input>'
        pages[f"task/{task}"] = xml(
            "task", task_id=task, task_type_id=1, task_type="Supervised Classification", _=inputs
        )
    about = dict.fromkeys(["name", "description", "status", "creation_date", "creator"], "x")
    pages["study/9"] = xml(
        "study",
        id=9,
        main_entity_type="task",
        **about,
        data=tags(data_id=7),
        tasks=tags(task_id=1) + tags(task_id=2),
    )
    for path, content in pages.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)
    monkeypatch.setenv("BOOSTBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(openml.config, "server", server.url)
    monkeypatch.setattr(openml.config, "_root_cache_directory", tmp_path / "openml")
    return server


def test_a_data_set_has_its_target_and_loses_its_row_id(server):
    data = load("openml:7", plan("openml:7").sources["openml:7"])
    assert (data.columns.names, data.classes.tolist()) == (["x"], ["a", "b"])
    asked = len(server.asked)
    plan("openml:7")
    assert len(server.asked) == asked


def test_a_suites_tasks_keep_their_own_splits(server):
    planned, tested = plan("openml-suite:9"), []
    for cell in planned.cells:
        data = load(cell.dataset, planned.sources[cell.dataset])
        tested.append((cell.dataset[-1], *data.X[Split().rows(data, 0, cell.fold)[1], 0] ** 0.5))
    assert tested == [("1", 0, 5), ("1", 1, 2), ("1", 3, 4), ("2", 1, 4)]


def test_parquet_stands_in_for_an_arff_file_that_has_gone(server):
    (server.folder / "rows.arff").unlink()
    table = {"row": range(6), "y": pd.Categorical(list("ababab")), "x": np.arange(6) ** 2}
    pd.DataFrame(table).to_parquet(server.folder / "rows.pq")
    source = plan("openml:7").sources["openml:7"]
    data = load("openml:7", source)
    assert (data.X.ravel().tolist(), data.y.tolist()) == ([0, 1, 4, 9, 16, 25], [0, 1] * 3)
    assert plan("openml:7").sources["openml:7"] == source


def test_a_task_of_a_million_rows(server):
    folds, splits = np.arange(1_000_000) % 3 // 2, server.folder / "splits1"
    with splits.open("r+") as file:
        file.truncate(file.read().index("@data\n") + 6)
    with splits.open("a") as file:
        for fold in 0, 1:
            kinds = np.where(folds == fold, "TEST", "TRAIN").tolist()
            file.writelines(f"{kind},{row},0,{fold}\n" for row, kind in enumerate(kinds))
        file.write("TEST,0,1,1\n")  # a second repeat
    assert plan("openml-task:1").sources["openml-task:1"].folds == 2
    record = json.loads(download.cached("openml/tasks/1.json").read_bytes())
    np.testing.assert_array_equal(record["folds"], folds)


def test_from_a_mirror_that_holds_the_file_alone(real_mirror, monkeypatch):
    monkeypatch.setenv("BOOSTBENCH_MIRROR", str(real_mirror))
    data = load("openml:46", plan("openml:46").sources["openml:46"])
    assert (data.X.shape, len(data.classes)) == ((3190, 60), 3)
    assert "Dropped as identifiers: Instance_name." in data.notes
