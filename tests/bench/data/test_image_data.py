"""The CIFAR archives, ImageNet's archives, and image folders."""

import io
import os
import pickle
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from scipy.io import savemat

from boostbench.data.catalogue import entry
from boostbench.data.facts import describe
from boostbench.data.formats import cifar
from boostbench.data.loading import load
from boostbench.errors import UserError
from boostbench.executors.estimate import announce
from boostbench.executors.worker import Job
from boostbench.planning.config import Profile
from boostbench.planning.plan import make_plan
from boostbench.stages.fetch import fetch
from boostzoo import ImageFiles

COLOURS = {"n01": (250, 0, 0), "n02": (0, 0, 250)}


def picture(colour, shade=0):
    Image.new("RGB", (20, 16), (colour[0], shade, colour[2])).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def tar(members, mode="w"):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=mode) as archive:
        for name, content in members.items():
            (about := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(about, io.BytesIO(content))
    return file.getvalue()


def plan(dataset, **more):
    profile = {"datasets": [dataset], "boosters": ["plain-ensemble"], "seeds": 1} | more
    return make_plan("test", Profile.model_validate(profile))


def folder_of_pictures(root, count=10):
    for name, colour in COLOURS.items():
        (root / name).mkdir(parents=True)
        for n in range(count):
            (root / name / f"{n}.JPEG").write_bytes(picture(colour, 5 * n))
    return root


def test_imagenet_from_its_archives_and_from_folders(tmp_path, monkeypatch):
    (packed := tmp_path / "packed").mkdir()
    classes = {
        f"{name}.tar": tar({f"{name}_{n}.JPEG": picture(c) for n in range(3)})
        for name, c in COLOURS.items()
    }
    (packed / "ILSVRC2012_img_train.tar").write_bytes(tar(classes))
    val = {f"val_{n}.JPEG": picture(COLOURS["n01" if n > 4 else "n02"]) for n in range(8, 0, -1)}
    (packed / "ILSVRC2012_img_val.tar").write_bytes(tar(val))
    monkeypatch.setenv("BOOSTBENCH_IMAGENET", str(packed))
    with pytest.raises(UserError, match="are in ILSVRC2012_devkit"):
        fetch(plan("imagenet"))
    synsets = np.array([(1, "n02"), (2, "n01")], [("ILSVRC2012_ID", "O"), ("WNID", "O")])
    savemat(meta := io.BytesIO(), {"synsets": synsets})
    kit = {"kit/data/meta.mat": meta.getvalue()}
    kit["kit/data/ILSVRC2012_validation_ground_truth.txt"] = b"1\n1\n1\n1\n2\n2\n2\n2\n"
    (packed / "ILSVRC2012_devkit_t12.tar.gz").write_bytes(tar(kit, "w:gz"))
    folder_of_pictures(tmp_path / "unpacked/train", 3)
    folder_of_pictures(tmp_path / "unpacked/val", 4)

    for named in "imagenet", {"name": "imagenet", "path": str(tmp_path / "unpacked")}:
        data = load("imagenet", source := plan(named).sources["imagenet"])
        assert (data.n_train, data.n_held_out, data.X.shape) == (10, 4, (14, 3, 224, 224))
        assert data.y.tolist() == np.asarray(data.X)[:, ::2, 9, 9].argmax(axis=1).tolist()
        assert np.bincount(data.y[10:]).tolist() == [2, 2]
        assert not describe(source, data).standard


def test_imagenet_with_no_path_says_how_to_get_it(monkeypatch):
    monkeypatch.delenv("BOOSTBENCH_IMAGENET", raising=False)
    with pytest.raises(UserError, match=r"BOOSTBENCH_IMAGENET is not set.*registration"):
        plan("imagenet")


def test_a_folders_stray_files_are_ignored_and_an_empty_image_is_named(tmp_path):
    root = folder_of_pictures(tmp_path / "pictures")
    pixels = {"path": str(root), "embed": "none"}
    before = fetch(plan(pixels))["pictures"].hash
    (root / ".ipynb_checkpoints").mkdir()
    for stray in "README.txt", "n01/Thumbs.db", "n01/._0.JPEG":
        (root / stray).write_text("not an image")
    assert fetch(plan(pixels))["pictures"].hash == before
    (root / "n01/0.JPEG").write_bytes(picture((200, 0, 0)))
    assert fetch(plan(pixels))["pictures"].hash != before
    (root / "n02/empty.JPEG").touch()
    with pytest.raises(UserError, match=f"{root / 'n02/empty.JPEG'} is empty"):
        fetch(plan(pixels))


def test_an_image_folder_through_dvc_with_its_models_kept(workspace):
    root = folder_of_pictures(workspace.path / "pictures")
    recipe = {"estimator": "cnn", "epochs": 8, "batch_size": 4, "crop": 0.5, "n_estimators": 2}
    boosters = {"class-weighted": recipe, "low": recipe | {"booster": "class-weighted", "lam": 0.1}}
    datasets = [{"path": "pictures", "size": 65, "embed": "none"}]
    workspace.profile(
        datasets=datasets, seeds=1, keep_models=True, boosters=boosters | {"samme": {}}
    )
    assert "samme declines pictures" in workspace.run("dvc", "repro")
    results = workspace.path / "results/test"
    assert len(pd.read_csv(results / "errors.csv")) == 4
    assert not any(path.is_file() for path in (results / "checkpoints").rglob("*"))
    figures = {path.stem.removesuffix("-pictures-clean") for path in results.glob("figures/*.png")}
    assert {"precision", "margins", "class-weights", "hard-classes", "error-by-lambda"} <= figures
    model = pickle.loads(next(results.glob("models/class-weighted*")).read_bytes())
    files = ImageFiles.scan([root / "n02/3.JPEG", root / "n01/3.JPEG"])
    assert model.predict(files).tolist() == ["n02", "n01"]


def test_a_long_run_is_announced(capsys, tmp_path):
    root = folder_of_pictures(tmp_path / "pictures")
    planned = plan({"path": str(root), "embed": "none"}, shared={"epochs": 10**9})
    job = Job(planned.cells[0], planned.sources["pictures"], "", "cpu", tmp_path)
    announce([job], fetch(planned), lambda: 0)
    assert "This will take about" in (said := capsys.readouterr().out)
    assert "days" in said or "years" in said


def test_the_cifar_sample(real_mirror, monkeypatch):
    monkeypatch.setenv("BOOSTBENCH_MIRROR", str(real_mirror))
    data = load("cifar100-sample")
    assert describe(entry("cifar100-sample"), data).standard
    red, green, blue = data.X[data.classes[data.y] == "orange"].mean(axis=(0, 2, 3))
    assert red > green > blue


def test_a_cifar_archive_can_hold_nothing_but_arrays(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    Path(path := tmp_path / "a.tar.gz").write_bytes(tar({"train": pickle.dumps(Trap())}, "w:gz"))
    with pytest.raises(ValueError, match="mkdir, which no array needs"):
        cifar.read([path])
    assert not (tmp_path / "sprung").exists()


def test_cifar_n_labels_join_only_the_archive_that_they_were_given_for(tmp_path):
    names, true = ["ship", "cat", "frog"], np.array([0, 1, 2, 2, 1])
    members = {"batches.meta": {"label_names": names}}
    for name, label in zip([*range(1, 6), None], [*true, 0], strict=True):
        batch = {"data": np.full((1, 3072), label, np.uint8), "labels": [int(label)]}
        members[f"data_batch_{name}" if name else "test_batch"] = batch
    files = [tmp_path / "cifar.tar.gz", tmp_path / "human.pt"]
    files[0].write_bytes(tar({name: pickle.dumps(m, 4) for name, m in members.items()}, "w:gz"))
    torch.save({"clean_label": true, "worse_label": np.array([0, 0, 2, 1, 1])}, files[1])
    data = cifar.read(files, votes=["worse_label"])
    assert data.classes[data.y].tolist() == [names[label] for label in data.X[:, 0, 0, 0]]
    assert data.classes[data.votes[:5, 0]].tolist() == ["ship", "ship", "frog", "cat", "cat"]
    assert (data.n_train, data.votes[5, 0]) == (5, -1)
    torch.save({"clean_label": true[::-1].copy(), "worse_label": true}, files[1])
    with pytest.raises(ValueError, match=r"clean_label in human\.pt differs"):
        cifar.read(files, votes=["worse_label"])
