"""Frozen backbones, against timm and torchvision used directly."""

import pickle
import shutil

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torchvision import models

from boostzoo import Backbone, ImageFiles
from boostzoo.frozen import forward
from boostzoo.frozen.weights import NoWeights
from boostzoo.peers.controls import Linear

IMAGES = np.random.default_rng(0).integers(256, size=(6, 3, 32, 32), dtype=np.uint8)


@pytest.fixture
def backbone(tiny_backbone):
    return Backbone.open(str(tiny_backbone))


def cpu_has(monkeypatch, **capabilities):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)


def plainly(network, images, mean, std):
    mean, std = (torch.tensor(values).view(3, 1, 1) for values in (mean, std))
    with torch.no_grad():
        return network.eval()((torch.from_numpy(images) / 255 - mean) / std).numpy()


def saved(folder, images):
    for number, image in enumerate(images):
        Image.fromarray(image.transpose(1, 2, 0).squeeze()).save(folder / f"{number}.png")
    return [folder / f"{number}.png" for number in range(len(images))]


@pytest.mark.parametrize(("native", "least", "most"), [(False, 0, 1e-4), (True, 1e-4, 0.1)])
def test_features_are_timms_in_the_precision_that_the_cpu_has(
    backbone, monkeypatch, native, least, most
):
    cpu_has(monkeypatch, avx512_bf16=native)
    network = timm.create_model(f"local-dir:{backbone.name}", pretrained=True, num_classes=0)
    about = network.pretrained_cfg
    wanted = plainly(network, IMAGES, about["mean"], about["std"])
    assert least <= np.abs(backbone.embed(IMAGES, "cpu").values - wanted).max() < most


@pytest.mark.gpu
def test_a_gpu_gives_the_features_of_a_cpu(backbone):
    on_cpu, on_gpu = (backbone.embed(IMAGES, device).values for device in ("cpu", "cuda"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=0.1)


def test_torchvisions_weights_are_taken_from_its_cache(tmp_path, monkeypatch):
    cpu_has(monkeypatch)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    weights, network = models.ShuffleNet_V2_X0_5_Weights.IMAGENET1K_V1, models.shufflenet_v2_x0_5()
    (cache := tmp_path / "hub/checkpoints").mkdir(parents=True)
    torch.save(network.state_dict(), cache / weights.url.rpartition("/")[2])
    network.fc, about = torch.nn.Identity(), weights.transforms()
    found = Backbone.open("torchvision/shufflenet_v2_x0_5.IMAGENET1K_V1", 32).embed(IMAGES, "cpu")
    wanted = plainly(network, IMAGES, about.mean, about.std)
    np.testing.assert_allclose(found.values, wanted, atol=1e-3 * wanted.max())


def test_timms_weights_are_taken_from_the_hubs_cache_or_else_explained(offline_hub):
    with pytest.raises(NoWeights, match=r"hf download timm/test_vit\.r160_in1k --cache-dir"):
        Backbone.open("timm/test_vit.r160_in1k")
    name = offline_hub()
    assert Backbone.open(name).size == 160
    assert Backbone.open(name, 48).embed(IMAGES).values.shape == (6, 64)


def test_an_image_gives_the_same_features_however_it_comes(tiny_backbone, tmp_path, monkeypatch):
    cpu_has(monkeypatch)
    monkeypatch.setattr(forward, "batch_size", lambda *_: 4)
    larger = Backbone.open(str(tiny_backbone), 48)
    wanted = np.vstack([larger.embed(image[None], "cpu").values for image in IMAGES])
    for images in IMAGES, IMAGES.astype(float), ImageFiles.scan(saved(tmp_path, IMAGES), size=8):
        np.testing.assert_allclose(larger.embed(images, "cpu").values, wanted, atol=1e-4)
    grey = IMAGES[:, 0]
    assert (larger.embed(grey).values == larger.embed(np.stack([grey] * 3, 1)).values).all()


def test_new_images_are_read_on_the_training_images_scale(tiny_backbone, backbone, tmp_path):
    dark = IMAGES[:, :1] // 4
    wanted = backbone.embed(dark).values
    shares = Backbone.open(str(tiny_backbone), images=IMAGES / 255)
    assert (shares.embed(dark / 255).values == wanted).all()
    training = ImageFiles.scan(saved(tmp_path, IMAGES[:, :1].astype(np.uint16) * 16))
    twelve_bits = Backbone.open(str(tiny_backbone), images=training)
    new = ImageFiles.scan(saved(tmp_path, dark.astype(np.uint16) * 16))
    assert (twelve_bits.embed(new).values == wanted).all()


def test_a_model_scores_images_with_its_own_weights_alone(tiny_backbone, tmp_path):
    folder = shutil.copytree(tiny_backbone, tmp_path / "backbone")
    images = np.vstack([IMAGES // 2, IMAGES // 2 + 128])
    rows = Backbone.open(str(folder)).embed(images)
    model = pickle.loads(pickle.dumps(Linear().fit(rows, ["dark"] * 6 + ["light"] * 6)))
    assert (model.predict_proba(images) == model.predict_proba(rows.values)).all()
    assert model.predict(ImageFiles.scan(saved(tmp_path, images[5:7]))).tolist() == [
        "dark",
        "light",
    ]
    with pytest.raises(ValueError, match="other weights or another size"):
        model.predict(Backbone.open(str(folder), 48).embed(images))
    weights = load_file(folder / "model.safetensors")
    save_file({name: 2 * values for name, values in weights.items()}, folder / "model.safetensors")
    with pytest.raises(ValueError, match="not those that made the training features"):
        model.predict(images)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("timm/resnet18", r"Some are: timm/resnet18\.a1_in1k"),
        ("timm/nothing.at_all", "timm has no weights called"),
        ("torchvision/resnet18", r"Choose from: torchvision/resnet18\.IMAGENET1K_V1"),
        ("resnet18", "There is no folder"),
    ],
)
def test_a_wrong_name_is_explained(name, said):
    with pytest.raises(ValueError, match=said):
        Backbone.open(name)


def test_what_a_backbone_cannot_take_is_refused(tiny_backbone, backbone, tmp_path):
    with pytest.raises(ValueError, match="does not work as a backbone at 4 pixels"):
        Backbone.open(str(tiny_backbone), 4)
    with pytest.raises(ValueError, match=r"1 or 3 channels, but these rows are \(2, 32, 32\)"):
        backbone.embed(IMAGES[:, :2])
    folder = shutil.copytree(tiny_backbone, tmp_path / "cut")
    (folder / "model.safetensors").write_bytes(b"half a file")
    with pytest.raises(ValueError, match="cut does not work as a backbone"):
        Backbone.open(str(folder))
