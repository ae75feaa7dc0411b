"""Networks, the training loop and its fast paths."""

import numpy as np
import pytest
import torch
import torchvision
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from torch import nn

from boostzoo import ClassWeightedBoost, PlainEnsemble
from boostzoo.nets import checkpoints, devices, graphs, memory, step
from boostzoo.nets.augment import augment
from boostzoo.nets.networks import factory

X, Y = load_digits().images[:640], load_digits().target[:640]
QUICK = {"epochs": 3, "estimator": "cnn", "random_state": 0, "device": "cpu", "n_jobs": 1}


def dropping(shape, n_classes):
    return nn.Sequential(nn.Dropout(0.2), factory("cnn")(shape, n_classes))


@pytest.mark.parametrize(
    ("name", "n_classes", "millions"),
    [("resnet56", 10, 0.85), ("densenet-bc-12", 100, 0.80), ("resnet50", 1000, 25.56)],
)
def test_parameter_counts_are_the_published_ones(name, n_classes, millions):
    network = factory(name)((3, 32, 32), n_classes)
    assert round(sum(p.numel() for p in network.parameters()) / 1e6, 2) == millions


@pytest.mark.parametrize(
    ("name", "depth"), [("resnet56", 56), ("densenet-bc-12", 100), ("wide", 14)]
)
def test_depths_and_odd_image_sizes(name, depth):
    network = factory(name)((1, 9, 7), 3)
    assert sum(isinstance(m, nn.Conv2d | nn.Linear) for m in network.modules()) == depth
    assert network(torch.zeros(2, 1, 9, 7)).shape == (2, 3)


@pytest.mark.parametrize("name", ["squeezenet1_1", "timm/test_vit", f"{__name__}:dropping"])
def test_networks_by_name_take_small_grey_images(name):
    model = PlainEnsemble(1, **QUICK | {"estimator": name, "epochs": 1}).fit(X[:20], Y[:20])
    assert model.predict_proba(X[:3]).shape == (3, 10)


def test_training_is_plain_sgd():
    """One batch an epoch makes the order of the rows irrelevant."""
    starts = []

    def linear(shape, n_classes):
        starts.append(nn.Linear(64, 2))
        (twin := nn.Linear(64, 2)).load_state_dict(starts[0].state_dict())
        return twin

    rows, y = X[:40].reshape(40, 64), np.arange(40) % 2
    recipe = {"epochs": 5, "schedule": [2, 4], "label_smoothing": 0.1, "validation_fraction": 0}
    model = PlainEnsemble(1, **QUICK | recipe | {"estimator": linear}).fit(rows, y)
    inputs, (naive,) = torch.tensor(model.encode(rows)), starts
    optimiser = torch.optim.SGD(naive.parameters(), 0.1, momentum=0.9, weight_decay=1e-4)
    steps = torch.optim.lr_scheduler.MultiStepLR(optimiser, [2, 4])
    for epoch in range(5):
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(naive(inputs), torch.tensor(y), label_smoothing=0.1)
        assert model.estimators_[0].losses[epoch] == pytest.approx(loss.item(), rel=1e-5)
        loss.backward()
        optimiser.step()
        steps.step()
    assert_allclose(model.predict_proba(rows), naive(inputs).softmax(1).detach(), atol=1e-6)


def test_a_fit_stopped_mid_network_goes_on_to_the_same_model(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "LEAST_SECONDS", 0)
    recipe, trained = QUICK | {"estimator": dropping, "shift": 1, "cutout": 2}, []
    expected = ClassWeightedBoost(2, **recipe).fit(X, Y).predict_proba(X)

    def stop_in_the_second_network(losses):
        trained.append(len(losses))
        if len(trained) == 5:
            raise KeyboardInterrupt

    model = ClassWeightedBoost(2, checkpoints=tmp_path, **recipe)
    with pytest.raises(KeyboardInterrupt):
        list(model.fit_rounds(X, Y, on_epoch=stop_in_the_second_network))
    list(model.fit_rounds(X, Y, on_epoch=stop_in_the_second_network))
    assert trained == [1, 2, 3, 1, 2, 3]
    assert_array_equal(model.predict_proba(X), expected)


def test_checkpoints_are_shared_only_by_equal_networks(tmp_path):
    changes = [{}, {"random_state": 1}, {"learning_rate": 0.05}, {"estimator": "mlp"}, {}]
    for change in changes:
        PlainEnsemble(1, checkpoints=tmp_path, **QUICK | {"epochs": 1} | change).fit(X, Y)
    for rows, labels in (X[:, ::-1], Y), (X, 9 - Y), (X, Y):
        ClassWeightedBoost(1, checkpoints=tmp_path, **QUICK | {"epochs": 1}).fit(rows, labels)
    assert len(list(tmp_path.glob("*.pt"))) == 4 + 2


def test_two_processes_train_the_network_that_one_would():
    recipe, epochs = QUICK | {"estimator": "mlp", "validation_fraction": 0}, []
    expected = PlainEnsemble(1, **recipe).fit(X, Y).predict_proba(X)
    model = PlainEnsemble(1, n_devices=2, **recipe)
    list(model.fit_rounds(X, Y, on_epoch=epochs.append))
    assert_allclose(model.predict_proba(X), expected, atol=1e-4)
    assert not np.array_equal(model.predict_proba(X), expected)  # sums in another order


def test_a_replayed_step_sees_each_new_batch(monkeypatch):
    expected, captured = PlainEnsemble(1, **QUICK).fit(X, Y).predict_proba(X), []
    monkeypatch.setattr(graphs, "DEVICES", ("cpu",))
    monkeypatch.setattr(graphs, "capture", lambda work: captured.append(work) or work)
    assert_array_equal(PlainEnsemble(1, **QUICK).fit(X, Y).predict_proba(X), expected)
    assert len(captured) == 1


@pytest.mark.gpu
@pytest.mark.parametrize("compiled", [False, True])
def test_a_cuda_graph_trains_as_eager_steps_do(compiled, monkeypatch):
    recipe = QUICK | {"device": "cuda", "estimator": "resnet56", "learning_rate": 0.02}
    graphed = PlainEnsemble(1, compile=compiled, **recipe).fit(X, Y).estimators_[0].losses
    monkeypatch.setattr(graphs, "DEVICES", ())
    assert_allclose(graphed, PlainEnsemble(1, **recipe).fit(X, Y).estimators_[0].losses, rtol=0.05)


def test_cutout_blanks_one_square():
    cut = augment(torch.ones(300, 2, 6, 6), 0, False, 3, torch.Generator().manual_seed(0)) == 0
    assert torch.equal(cut, cut.any(2, keepdim=True) & cut.any(3, keepdim=True))
    assert set(cut.sum((1, 2, 3)).tolist()) == {2 * 4, 2 * 6, 2 * 9}


def test_mirrored_prediction_ignores_mirroring():
    model = PlainEnsemble(1, predict_mirrored=True, **QUICK).fit(X, Y)
    assert_allclose(model.predict_proba(X[:, :, ::-1]), model.predict_proba(X), atol=1e-6)


def test_a_first_round_from_a_file_as_it_is_or_fine_tuned(tmp_path):
    source = PlainEnsemble(1, **QUICK | {"epochs": 8}).fit(X, Y)
    torch.save(source.estimators_[0].module.state_dict(), path := tmp_path / "weights.pt")
    model = ClassWeightedBoost(2, pretrained=path, fine_tune=False, **QUICK).fit(X, Y)
    assert_allclose(next(model.staged_predict_proba(X)), source.predict_proba(X), atol=1e-6)
    assert [len(network.losses) for network in model.estimators_] == [0, 3]
    with pytest.raises(ValueError, match="10 classes and the data 2"):
        model.fit(X, Y % 2)
    assert (
        model.set_params(fine_tune=True).fit(X, Y % 2).estimators_[0].module[-1].out_features == 2
    )
    with pytest.raises(ValueError, match="not a state_dict of this round's network"):
        model.set_params(estimator="mlp").fit(X, Y)


def test_torchvisions_weights_get_images_as_its_own_preprocessing_gives_them(monkeypatch):
    original = torchvision.models.squeezenet1_1(num_classes=4).eval()
    asked = []
    monkeypatch.setattr(
        torchvision.models, "get_model", lambda _, weights: asked.append(weights) or original
    )
    images = np.random.default_rng(0).integers(0, 200, (4, 3, 224, 224), np.uint8)
    name = "torchvision/squeezenet1_1.IMAGENET1K_V1"
    model = PlainEnsemble(1, pretrained=name, fine_tune=False).fit(images, range(4))
    prepared = asked[0].transforms(resize_size=224)(torch.tensor(images))
    assert_allclose(model.predict_proba(images), original(prepared).softmax(1).detach(), atol=1e-5)


@pytest.mark.parametrize("length", [0, 500, 5000, -10])
def test_a_network_whose_checkpoint_is_cut_short_starts_again(length, tmp_path):
    model = PlainEnsemble(1, checkpoints=tmp_path, **QUICK | {"epochs": 1})
    expected, (path,) = model.fit(X, Y).predict_proba(X), tmp_path.glob("*.pt")
    path.write_bytes(path.read_bytes()[:length])
    assert_array_equal(model.fit(X, Y).predict_proba(X), expected)
    assert checkpoints.Checkpoint(path).load()["losses"] == model.estimators_[0].losses


def test_a_batch_too_large_for_the_card_is_passed_in_parts(monkeypatch):
    sizes = []

    def watched(shape, n_classes):
        network = factory("mlp")(shape, n_classes)
        network.register_forward_pre_hook(lambda _, given: sizes.append(len(given[0])))
        return network

    recipe = QUICK | {"estimator": watched, "validation_fraction": 0}
    whole = PlainEnsemble(1, **recipe).fit(X, Y)
    assert set(sizes) == {128}
    sizes.clear()
    # A row keeps its 64 inputs and 768 hidden units, at two bytes each on a card.
    monkeypatch.setattr(memory, "budget", lambda device: 50 * 2 * (64 + 768))
    parts = PlainEnsemble(1, **recipe).fit(X, Y)
    assert set(sizes[1:]) == {42, 43}
    assert_allclose(parts.estimators_[0].losses, whole.estimators_[0].losses, rtol=1e-4)
    assert_allclose(parts.predict_proba(X), whole.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("first_scale", [2.0**10, 2.0**24])
def test_a_card_without_bfloat16_trains_in_float16(first_scale, monkeypatch):
    """At the larger scale the first steps overflow, and are skipped."""
    recipe = QUICK | {"estimator": "mlp", "batch_size": 8, "learning_rate": 0.02}
    expected = PlainEnsemble(1, **recipe).fit(X[:200], Y[:200]).estimators_[0].losses
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    dtype = devices.half_dtype("cuda")
    assert dtype == torch.float16
    monkeypatch.setattr(devices, "half_dtype", lambda device: dtype)
    monkeypatch.setattr(step, "_FIRST_LOSS_SCALE", first_scale)
    recipe["mixed_precision"] = True
    losses = PlainEnsemble(1, **recipe).fit(X[:200], Y[:200]).estimators_[0].losses
    assert losses != expected
    assert np.allclose(losses, expected, atol=0.01) == (first_scale == 2**10)
    assert losses[-1] < 0.1


@pytest.mark.parametrize("native", [False, True])
def test_a_cpu_trains_long_fits_in_bfloat16_if_it_has_it(native, monkeypatch):
    recipe = QUICK | {"estimator": "mlp", "epochs": 2}
    exact = PlainEnsemble(1, **recipe).fit(X, Y).estimators_[0].losses
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    monkeypatch.setattr("boostzoo.nets.recipe._WORTH_HALVING", 1000)
    losses = PlainEnsemble(1, **recipe).fit(X, Y).estimators_[0].losses
    assert (losses != exact) == native
    assert_allclose(losses, exact, rtol=0.05)
    assert (
        PlainEnsemble(1, mixed_precision=False, **recipe).fit(X, Y).estimators_[0].losses == exact
    )


@pytest.mark.parametrize("deterministic", [False, True])
def test_a_wish_for_deterministic_kernels_is_kept(deterministic, monkeypatch):
    cudnn = torch.backends.cudnn
    monkeypatch.setattr(cudnn, "deterministic", deterministic)
    with devices.cudnn_settings():
        assert (cudnn.deterministic, cudnn.benchmark) == (deterministic, not deterministic)
