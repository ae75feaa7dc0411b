"""The trainer and the network boosters against their definitions."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

from boostzoo import ClassWeightedBoost, NoiseAwareNetworks, PlainEnsemble, SampleWeightedBoost
from boostzoo.boosters.class_weighted import class_errors
from boostzoo.nets import trainer
from boostzoo.nets.augment import augment
from boostzoo.nets.batches import Loader
from boostzoo.nets.losses import loss_of

BOOSTERS = [ClassWeightedBoost, SampleWeightedBoost, PlainEnsemble]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
X, Y = load_digits().images[:700], load_digits().target[:700]
QUICK = {"epochs": 2, "estimator": "mlp", "random_state": 0, "device": "cpu", "n_jobs": 1}

RELOAD = """
import pickle, sys, numpy
model, X, y, expected = pickle.load(open(sys.argv[1], "rb"))
numpy.testing.assert_allclose(model.predict_proba(X), expected, atol=float(sys.argv[2]))
print(len(model.estimators_), len(model.set_params(device="auto").fit(X, y).estimators_))
"""


def linear(shape, n_classes):
    return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(np.prod(shape), n_classes))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("network", ["mlp", "cnn"])
def test_networks_learn_digits(network, device):
    model = ClassWeightedBoost(
        2, estimator=network, epochs=10, batch_size=32, shift=1, device=device, random_state=0
    )
    assert model.fit(X[::2], Y[::2]).score(X[1::2], Y[1::2]) > 0.85
    assert model.device_ == device


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("booster", BOOSTERS)
def test_a_pickle_loads_and_refits_in_a_new_process_with_no_gpu(booster, device, tmp_path):
    model = booster(2, early_stopping=False, **QUICK | {"device": device}).fit(X, Y)
    (tmp_path / "model").write_bytes(pickle.dumps((model, X, Y, model.predict_proba(X))))
    command = [sys.executable, "-c", RELOAD, tmp_path / "model", "1e-5"]
    no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert subprocess.check_output(command, env=no_gpu, text=True) == "2 2\n"


def test_all_three_start_with_the_same_network():
    first, *others = (next(b(1, **QUICK).fit(X, Y).staged_predict_proba(X)) for b in BOOSTERS)
    for other in others:
        assert_allclose(other, first, atol=1e-12)


def test_class_errors_follow_their_definition():
    random = np.random.default_rng(0)
    p, y = random.dirichlet(np.ones(4), 50), random.integers(0, 3, 50)
    halves = [(rows, p[rows]) for rows in (slice(20), slice(20, 50))]
    soft = [((1 - p[y == k, k]).mean() + p[y != k, k].mean()) / 2 for k in range(3)]
    hard = [(p[y == k].argmax(axis=1) != k).mean() for k in range(3)]
    assert_allclose(class_errors(halves, y, np.ones(50), 4, soft=True), [*soft, np.mean(soft)])
    assert_allclose(class_errors(halves, y, np.ones(50), 4, soft=False), [*hard, np.mean(hard)])


@pytest.mark.parametrize("lam", [0.7, 50])
def test_class_weights_and_votes_follow_their_definition(lam):
    model = ClassWeightedBoost(3, lam=lam, validation_fraction=0, **QUICK).fit(X, Y)
    D, total = np.full(10, 0.1), 0
    for network, record in zip(model.estimators_, model.history_, strict=True):
        p = network.predict_proba(model.encode(X))
        errors = class_errors([(slice(None), p)], Y, np.ones(len(Y)), 10, soft=True)
        scale = min(lam, 0.45 / (D @ errors))
        beta = scale * (D @ errors) / (1 - scale * (D @ errors))
        assert_allclose(record["class_weights"], D)
        assert record["vote"] == pytest.approx(np.log(1 / beta))
        assert record["vote"] > 0
        D = D * beta ** (1 - scale * errors)
        D, total = D / D.sum(), total + np.log(1 / beta) * p
    assert_allclose(model.predict_proba(X), total / model.estimator_weights_.sum())


def test_held_out_rows_are_not_trained_on():
    model = ClassWeightedBoost(1, **QUICK)
    rounds = model.fit_rounds(X, Y)
    next(rounds)
    held_out = model.row_weights() == 0
    assert np.bincount(Y[held_out]) == pytest.approx(np.bincount(Y) / 10, abs=1)
    p = model.predict_proba(X[held_out])
    expected = class_errors([(slice(None), p)], Y[held_out], np.ones(len(p)), 10, soft=True)
    assert_allclose(model.history_[0]["class_errors"], expected, atol=1e-6)


def test_rows_to_hold_out_can_be_given_and_errors_taken_from_the_others():
    out = np.arange(len(Y)) >= 600
    for errors_on, rows in ("held-out", out), ("training", ~out):
        model = ClassWeightedBoost(1, errors="hard", errors_on=errors_on, **QUICK)
        wrong = model.fit(X, Y, held_out=out).predict(X[rows]) != Y[rows]
        assert_array_equal(model.trained_on_, ~out)
        assert_allclose(
            model.history_[0]["class_errors"], np.bincount(Y[rows], wrong) / np.bincount(Y[rows])
        )


def test_the_share_of_hard_classes_keeps_under_its_bound():
    y = np.where(Y < 3, np.arange(len(Y)) % 3, Y)  # three classes that cannot be told apart
    history = ClassWeightedBoost(4, lam=1, errors="hard", **QUICK).fit(X, y).history_
    hard, bound = np.ones(10, bool), 1
    for record in history:
        scaled = record["lambda"] * record["error"]
        hard &= record["class_errors"] > 1 / (2 * record["lambda"])
        bound *= 2 * np.sqrt(scaled * (1 - scaled))
        assert record["hard_share"] == hard.mean() <= record["hard_bound"] == pytest.approx(bound)
    assert history[0]["hard_share"] > 0


def test_the_margin_loss_is_the_papers_with_a_floor(monkeypatch):
    model = ClassWeightedBoost(2, loss="margin", validation_fraction=0, **QUICK | {"epochs": 5})
    seen = []
    monkeypatch.setattr(trainer, "loss_of", lambda *given: seen.append(loss_of(*given)) or seen[-1])
    assert model.fit(X, Y).score(X, Y) > 0.9
    logits = 4 * torch.randn(len(Y), 10, generator=torch.Generator().manual_seed(0))
    log_p, D = logits.log_softmax(1).numpy(), model.history_[1]["class_weights"]
    floored = np.maximum(log_p - np.log(0.001), 0)
    margin = sum(D[k] * (log_p[k == Y, k].mean() - floored[k != Y, k].mean()) for k in range(10))
    assert seen[1](logits, torch.arange(len(Y))).item() == pytest.approx(-margin, rel=1e-5)


def test_a_fit_stops_at_its_target_accuracy():
    full = PlainEnsemble(3, **QUICK).fit(X, Y)
    out = ~full.trained_on_
    reached = [np.mean(p == Y[out]) for p in full.staged_predict(X[out])]
    model = PlainEnsemble(9, target_accuracy=max(reached) - 1e-9, **QUICK).fit(X, Y)
    assert len(model.history_) == np.argmax(reached) + 1
    assert "target accuracy" in model.stop_reason_


def test_sample_weights_follow_samme():
    model = SampleWeightedBoost(2, validation_fraction=0, **QUICK)
    rounds = model.fit_rounds(X, Y)
    next(rounds)
    weights, wrong = 1 / (10 * np.bincount(Y)[Y]), model.predict(X) != Y
    assert model.history_[0]["vote"] == pytest.approx(np.log(9 * (1 / (weights @ wrong) - 1)))
    assert model.row_weights()[wrong].sum() == pytest.approx(0.9)


@pytest.mark.parametrize("booster", BOOSTERS[:2])
def test_a_network_that_fits_every_row_does_not_end_the_run(booster):
    model = booster(3, errors="hard", **QUICK | {"epochs": 10}).fit([[0], [1]] * 20, [0, 1] * 20)
    assert [record["error"] < 1e-5 for record in model.history_] == [True] * 3
    assert np.isfinite(model.estimator_weights_).all()


def test_a_list_gives_each_round_its_network():
    model = PlainEnsemble(3, **QUICK | {"estimator": [linear, "cnn"], "epochs": 1}).fit(X, Y)
    sizes = [len(network.module) for network in model.estimators_]
    assert sizes[0] == sizes[2] == 2 < sizes[1]


def test_a_fit_leaves_torchs_own_state_alone():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    PlainEnsemble(1, **QUICK).fit(X, Y)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("device", DEVICES)
def test_augmenting_gives_every_shift_and_mirror_and_nothing_else(device):
    image = np.arange(2 * 4 * 5, dtype=np.float32).reshape(2, 4, 5)
    padded = np.pad(image, [(0, 0), (1, 1), (1, 1)], mode="edge")
    crops = [padded[:, y : y + 4, x : x + 5] for y in range(3) for x in range(3)]
    batch = torch.tensor(image, device=device).expand(500, -1, -1, -1)
    made = augment(batch, 1, True, 0, torch.Generator(device).manual_seed(0)).cpu().numpy()
    assert {m.tobytes() for m in made} == {c[..., ::s].tobytes() for c in crops for s in (1, -1)}


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"estimator": "cnn"}, "needs images"),
        ({"estimator": "resnet57"}, "Unknown estimator 'resnet57'"),
        ({"estimator": "nowhere:make"}, "could not be imported"),
        ({"pretrained": "torchvision/resnet50"}, "resnet50.IMAGENET1K_V1"),
        ({"pretrained": "absent.pt"}, "no file absent.pt"),
        ({"crop": 0.5}, "needs image files"),
        ({"shift": 1}, "need images"),
        ({"estimator": torch.nn.Linear(64, 10)}, "a function"),
        ({"learning_rate": 1e30}, "diverged"),
    ],
)
def test_mistakes_are_named(settings, said):
    with pytest.raises(ValueError, match=said):
        PlainEnsemble(1, **QUICK | settings).fit(X.reshape(-1, 64), Y)


@pytest.mark.filterwarnings("ignore:CUDA is not available")  # so it trains in float32
@pytest.mark.parametrize("booster", [*BOOSTERS, NoiseAwareNetworks])
def test_on_a_pretend_card_boosters_are_the_cpus(booster, pretend):
    """The card passes its trial, and the replayed steps read nothing back."""
    settings = QUICK | {"estimator": linear}
    expected = booster(2, **settings).fit(X, Y).predict_proba(X)
    model = booster(2, **settings | {"device": "auto"}).fit(X, Y)
    assert model.device_ == "cuda"
    assert_allclose(model.predict_proba(X), expected, atol=1e-6)
    assert b"CardTensor" not in pickle.dumps(model)


@pytest.mark.filterwarnings("ignore:CUDA is not available")
def test_rows_that_do_not_fit_on_the_card_go_a_part_at_a_time(pretend):
    expected = PlainEnsemble(1, **QUICK | {"estimator": linear}).fit(X, Y).predict_proba(X)
    pretend.free_bytes = 4 * X.size
    model = PlainEnsemble(1, **QUICK | {"estimator": linear, "device": "cuda"}).fit(X, Y)
    assert_allclose(model.predict_proba(X), expected, atol=1e-6)
    assert not Loader(model.encode(X), model.recipe, "cuda", threads=1).X.is_cuda
