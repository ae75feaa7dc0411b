"""Tests marked `gpu` run on a real card. With none they skip, unless a pretend `card` will do."""

import os

import pytest

from boostzoo.runtime.hardware import check_card, count_gpus, try_once

HAS_CARD = bool(count_gpus()) and not try_once(check_card)
if not HAS_CARD:
    os.environ["TRITON_INTERPRET"] = "1"


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not HAS_CARD and "card" not in item.fixturenames:
        pytest.skip("needs a GPU")


@pytest.fixture
def pretend(monkeypatch):
    if HAS_CARD:
        pytest.skip("Triton compiles for the real card")
    pytest.importorskip("triton")
    from pretend_card import pretend_card

    # The interpreter's time goes by the number of tiles, and hardly by their size.
    monkeypatch.setattr("boostzoo.trees.cuda.level.TILE", 8192)
    with pretend_card() as card:
        yield card


@pytest.fixture
def card(request):
    if not HAS_CARD:
        request.getfixturevalue("pretend")


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A folder of random weights, as timm saves them: 64 features of images of 32 pixels."""
    import timm
    import torch

    folder, options = tmp_path_factory.mktemp("backbone"), {"img_size": 32, "depth": 2}
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        network = timm.create_model("test_vit", **options)
    network.pretrained_cfg = network.pretrained_cfg | {"input_size": (3, 32, 32)}
    timm.models.save_for_hf(network, folder, model_args=options, safe_serialization=True)
    return folder


@pytest.fixture
def offline_hub(tmp_path, monkeypatch):
    """The model hub is out of reach and its cache empty. Calling this caches a tiny network."""
    import timm
    from safetensors.torch import save_file

    def add():
        repository = tmp_path / "models--timm--test_vit.r160_in1k"
        for folder in "refs", "snapshots/1":
            (repository / folder).mkdir(parents=True)
        (repository / "refs/main").write_text("1")
        weights = timm.create_model("test_vit").state_dict()
        save_file(weights, repository / "snapshots/1/model.safetensors")
        return "timm/test_vit.r160_in1k"

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    return add
