"""`embed:` on a profile's data, and the cache of features."""

import shutil

import numpy as np
import pytest
from PIL import Image

from boostbench.data import embedding
from boostbench.data.facts import describe
from boostbench.data.loading import load
from boostbench.data.own import Own
from boostbench.data.sources import resolve
from boostbench.errors import UserError
from boostzoo import Backbone
from boostzoo.frozen import forward, pixels
from boostzoo.frozen.backbone import DEFAULT

IMAGES = np.random.default_rng(0).integers(128, size=(12, 3, 20, 20), dtype=np.uint8)


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BOOSTBENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def rows_read(monkeypatch):
    rows, read = [], pixels.read
    monkeypatch.setattr(pixels, "read", lambda *given: rows.append(given[1]) or read(*given))
    return rows


@pytest.fixture
def pictures(tmp_path):
    for name, shade in ("dark", 0), ("light", 128):
        (folder := tmp_path / "pictures" / name).mkdir(parents=True)
        for number, image in enumerate(IMAGES + shade):
            Image.fromarray(image.transpose(1, 2, 0)).save(folder / f"{number}.png")
    return tmp_path / "pictures"


def source_of(path, **options):
    [found] = resolve([Own(path=str(path), **options)]).items()
    return found


def test_no_image_is_embedded_twice(tiny_backbone, rows_read):
    backbone = Backbone.open(str(tiny_backbone))
    first = embedding.features(backbone, IMAGES[[0, 1, 2, 1]])
    again = embedding.features(backbone, IMAGES[[2, 7, 0]])
    assert sorted(rows_read) == [0, 1, 1, 2]
    assert (again[[0, 2]] == first[[2, 0]]).all()
    np.testing.assert_allclose(again, backbone.embed(IMAGES[[2, 7, 0]]).values, atol=0.05)
    larger = embedding.features(Backbone.open(str(tiny_backbone), 48), IMAGES[:1])
    assert (larger != first[0]).any()


def test_an_interrupted_embedding_goes_on(tiny_backbone, monkeypatch, rows_read):
    def interrupted(*given):
        yield next(whole(*given))
        raise KeyboardInterrupt

    backbone, whole = Backbone.open(str(tiny_backbone)), forward.forward
    monkeypatch.setattr(forward, "batch_size", lambda *_: 4)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(forward, "forward", interrupted)
        embedding.features(backbone, IMAGES)
    rows_read.clear()
    resumed = embedding.features(backbone, IMAGES)
    assert sorted(rows_read) == list(range(4, 12))
    assert (resumed == backbone.embed(IMAGES).values).all()


def test_only_a_users_folder_is_embedded_by_default(pictures):
    assert source_of(pictures)[1].embed.backbone == DEFAULT
    assert source_of("cifar10", embed="default")[1].embed.backbone == DEFAULT
    assert source_of(pictures, embed="none")[1].streamed
    assert source_of(pictures, name="imagenet")[1].streamed
    assert source_of("cifar10")[1].embed is None


def test_a_folder_is_known_by_its_images_and_weights(pictures, tiny_backbone, tmp_path, rows_read):
    def embedded(backbone, **options):
        return load(*source_of(pictures, embed=str(backbone), **options))

    data = embedded(tiny_backbone)
    assert (data.X.shape, len(data.images), data.rows([0]).backbone.size) == ((24, 64), 24, 32)
    assert embedded(shutil.copytree(tiny_backbone, tmp_path / "moved")).hash() == data.hash()
    assert len(rows_read) == 24
    Image.new("RGB", (20, 20)).save(pictures / "dark/0.png")
    edited = embedded(tiny_backbone)
    assert len(rows_read) == 25
    assert np.flatnonzero((edited.X != data.X).any(axis=1)).tolist() == [0]
    assert len({data.hash(), edited.hash(), embedded(tiny_backbone, size=48).hash()}) == 3


def test_the_catalogues_images_are_embedded_and_then_match_no_published_figure(tiny_backbone):
    name, source = source_of("digits", name="frozen-digits", embed=str(tiny_backbone), size=16)
    facts = describe(source, load(name, source))
    assert (name, facts.shape.features, facts.image_shape) == ("frozen-digits", 64, None)
    assert not facts.standard
    assert not any("whole" in warning for warning in facts.warnings)
    with pytest.raises(UserError, match="iris could not be embedded: A backbone takes images"):
        load(*source_of("iris", embed=str(tiny_backbone)))


def test_with_no_weights_the_message_offers_the_pixels(pictures, offline_hub):
    with pytest.raises(UserError, match=r"(?s)not cached.*hf download.*--embed none"):
        load(*source_of(pictures))
