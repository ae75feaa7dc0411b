"""Images that stream from files, against Pillow."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from boostzoo import SAMME, ClassWeightedBoost, ImageFiles, PlainEnsemble
from boostzoo.data.inputs import read_new_rows

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


@pytest.fixture
def colours(tmp_path):
    """Forty pictures of many sizes, reddish or greenish."""
    random = np.random.default_rng(0)
    for n in range(40):
        pixels = random.integers(0, 150, (*random.integers(16, 60, 2), 3), np.uint8)
        pixels[..., n % 2] += 100
        Image.fromarray(pixels).save(tmp_path / f"{n:02}.png")
    return ImageFiles.scan(sorted(tmp_path.iterdir()), size=16), np.arange(40) % 2


def test_odd_files_load_as_rgb_and_an_empty_one_is_named(tmp_path):
    Image.new("CMYK", (40, 30), (0, 255, 255, 0)).save(tmp_path / "a.JPEG")
    Image.new("L", (30, 40), 90).save(tmp_path / "b.JPEG")
    Image.new("RGBA", (9, 9), (0, 0, 255, 255)).save(tmp_path / "c.JPEG", "PNG")
    Image.new("I;16", (9, 9), 1 << 15).save(tmp_path / "d.png")
    pixels = np.asarray(ImageFiles.scan(sorted(tmp_path.iterdir()), size=4)).mean(axis=(2, 3))
    assert_allclose(pixels, [[255, 0, 0], [90] * 3, [0, 0, 255], [128] * 3], atol=3)
    for content, fault in (
        (b"", "is empty"),
        ((tmp_path / "a.JPEG").read_bytes()[:-20], "is damaged"),
    ):
        (bad := tmp_path / "e.JPEG").write_bytes(content)
        with pytest.raises(ValueError, match=re.escape(f"{bad} {fault}")):
            ImageFiles.scan(tmp_path.iterdir())


@pytest.mark.parametrize("bits", [8, 12, 16])
def test_images_of_16_bits_keep_their_contrast_on_one_scale(bits, tmp_path):
    shades = np.arange(20, dtype=np.uint16) * 13
    for shade in shades:
        Image.fromarray(np.full((4, 4), shade << (bits - 8))).save(tmp_path / f"{shade:03}.png")
    paths = sorted(tmp_path.iterdir())
    files = ImageFiles.scan(paths)
    assert np.asarray(files)[:, 0, 0, 0].tolist() == shades.tolist()
    # Dark images that come alone are still dark to a model.
    model = SAMME(1).fit(files, shades > 99)
    assert np.asarray(read_new_rows(model, ImageFiles.scan(paths[:3])))[2].max() == shades[2]


@pytest.mark.parametrize("scale", [1, 5])
def test_the_centre_crop_is_torchvisions(scale, tmp_path):
    from torchvision.transforms.functional import center_crop, resize

    coarse = Image.fromarray(np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8))
    coarse.resize((500 * scale, 375 * scale)).save(path := tmp_path / "a.jpg", quality=95)
    expected = np.asarray(center_crop(resize(Image.open(path), 256), 224), float)
    assert np.abs(ImageFiles.scan([path]).pixels(0) - expected).mean() < 2


def test_a_random_crop_takes_the_place_asked_for(tmp_path):
    Image.fromarray(np.arange(64, dtype=np.uint8).reshape(8, 8)).save(tmp_path / "a.png")
    corner = ImageFiles.scan(tmp_path.iterdir(), size=4).pixels(0, (0.25, 1, 1, 0))
    assert corner[..., 0].tolist() == np.arange(64).reshape(8, 8)[:4, 4:].tolist()


@pytest.mark.parametrize("device", DEVICES)
def test_networks_learn_from_files_and_predict_arrays_alike(colours, device):
    X, y = colours
    recipe = {"epochs": 6, "batch_size": 6, "crop": 0.3, "mirror": True, "device": device}
    model = ClassWeightedBoost(2, random_state=0, **recipe).fit(X[:30], y[:30])
    assert model.score(X[30:], y[30:]) == 1
    assert_allclose(model.predict_proba(np.asarray(X)), model.predict_proba(X), atol=1e-5)


def test_trees_take_small_images_and_decline_large_ones(colours):
    X, y = colours
    assert SAMME(5, random_state=0).fit(X, y).score(X, y) > 0.9
    with pytest.raises(ValueError, match="size must be 64 or less"):
        SAMME().fit(ImageFiles(X.files, X.records, 224), y)


def test_a_pretrained_first_round_from_timm():
    if not (sample := Path(os.environ.get("BOOSTBENCH_MIRROR", ""), "imagenet-sample")).is_dir():
        pytest.skip("needs BOOSTBENCH_MIRROR to name a folder")
    folders = sorted((sample / "train").iterdir())[:3]
    paths = [sorted(folder.iterdir())[n] for n in range(12) for folder in folders]
    X, y = ImageFiles.scan(paths), np.arange(36) % 3
    recipe = {"epochs": 3, "batch_size": 6, "schedule": "constant", "learning_rate": 0.2}
    model = PlainEnsemble(1, pretrained="timm/resnet18.a1_in1k", random_state=0, **recipe)
    assert model.fit(X[:18], y[:18]).score(X[18:], y[18:]) > 0.8
