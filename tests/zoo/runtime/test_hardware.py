"""`device="auto"` on machines whose card cannot be used."""

import subprocess
import sys
import sysconfig
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from sklearn.datasets import load_iris

from boostzoo import SAMME, MartiBoost, PlainEnsemble
from boostzoo.base import Problem
from boostzoo.nets import placement as network_placement
from boostzoo.nets import trials
from boostzoo.nets.trainer import Trainer
from boostzoo.runtime import hardware
from boostzoo.trees import placement as tree_placement

X, Y = load_iris(return_X_y=True)
MNIST = Problem(60_000, 784, 10)
MODELS = [SAMME(2, max_depth=2), PlainEnsemble(1, epochs=1)]

NO_DRIVER = """
import ctypes, sys
from boostzoo.runtime.hardware import Needs, pick_device
ctypes.CDLL = lambda name, load=ctypes.CDLL: load("absent")
print(pick_device("auto", Needs(sys.exit)), "torch" in sys.modules)
"""


@pytest.fixture(autouse=True)
def _a_new_process():
    yield
    hardware.try_once.cache_clear()
    hardware.say_once.cache_clear()


@pytest.fixture
def any_size(monkeypatch):
    monkeypatch.setattr(tree_placement, "WORTH_A_GPU", 0)
    monkeypatch.setattr(network_placement, "WORTH_A_GPU", 0)


def old_driver(monkeypatch):
    def refuse():
        raise RuntimeError("The NVIDIA driver is too old (found version 11040). Please update\nit.")

    monkeypatch.setattr(torch.cuda, "init", refuse)
    return "The NVIDIA driver is too old (found version 11040)."


def old_card(monkeypatch):
    monkeypatch.setattr(torch.cuda, "init", lambda: None)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (6, 1))
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_100", "compute_120"])
    return "The card is sm_61, and this torch needs sm_75."


def no_compiler(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CC", raising=False)
    return "needs a C compiler"


def no_headers(monkeypatch):
    monkeypatch.setenv("CC", sys.executable)
    monkeypatch.setattr(sysconfig, "get_path", lambda name: "absent")
    return "needs Python.h"


def test_with_no_driver_auto_is_silent_and_imports_no_torch():
    run = subprocess.run([sys.executable, "-c", NO_DRIVER], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("cpu False\n", "")


@pytest.mark.parametrize("machine", [old_driver, old_card])
def test_an_unusable_card_leaves_the_cpu_and_one_line(machine, any_size, monkeypatch, caplog):
    monkeypatch.setattr(hardware, "count_gpus", lambda: 1)
    cause = machine(monkeypatch)
    for model in MODELS:
        assert model.set_params(device="auto").fit(X, Y).device_ == "cpu"
        with pytest.raises(ValueError, match="device='cuda' cannot be used") as raised:
            model.set_params(device="cuda").fit(X, Y)
        assert cause in str(raised.value)
    assert caplog.messages == [f"Using the CPU, not the GPU. {cause}"]


@pytest.mark.parametrize("machine", [no_compiler, no_headers])
def test_without_tritons_tools_trees_use_the_cpu_and_networks_are_uncompiled(
    machine, any_size, pretend, monkeypatch, caplog
):
    cause = machine(monkeypatch)
    assert SAMME(2, max_depth=2).fit(X, Y).device_ == "cpu"
    assert not network_placement.should_compile("auto", "cuda", steps=10**6)
    assert [cause in line for line in caplog.messages] == [True, True]
    with pytest.raises(ValueError, match=cause):
        SAMME(device="cuda").fit(X, Y)


def test_a_card_that_passes_its_trial_is_used_while_it_has_room(any_size, pretend, caplog):
    model = SAMME(1, max_depth=1)
    assert model.fit(X, Y).device_ == "cuda"
    assert not caplog.messages
    pretend.free_bytes, pretend.read_backs = 10**8, 0
    assert model.fit(X, Y).device_ == "cpu"
    assert "0.1 GB are free" in caplog.text
    assert not pretend.read_backs  # there was no second trial


def test_a_card_that_grows_another_tree_is_not_used(any_size, pretend, monkeypatch, caplog):
    from triton.language import float32

    from boostzoo.trees.cuda import kernels

    monkeypatch.setattr(kernels, "_gains", lambda hits, base, *wholes: (hits > 0).to(float32))
    assert SAMME(1, max_depth=1).fit(X, Y).device_ == "cpu"
    assert "grew otherwise than on the CPU" in caplog.text


def test_the_networks_trial_passes_half_precision_and_fails_a_device_that_does_not_learn(
    monkeypatch,
):
    dtypes = iter([torch.bfloat16, torch.float32])
    monkeypatch.setattr(Trainer, "dtype", property(lambda _: next(dtypes)))
    trials.try_training("cpu")
    monkeypatch.undo()
    losses = trials._losses("cpu", False)
    monkeypatch.setattr(trials, "_losses", Mock(side_effect=[np.repeat(losses[0], 2), losses]))
    with pytest.raises(RuntimeError, match="learnt otherwise"):
        trials.try_training("cpu")


def test_only_large_fits_of_boosters_with_gpu_code_want_a_card():
    class Changed(SAMME):
        pass

    iris, digits = Problem(150, 4, 3), Problem(1797, 64, 10, (1, 8, 8))
    assert SAMME().prefers_gpu(MNIST)
    assert PlainEnsemble().prefers_gpu(MNIST)
    assert PlainEnsemble(estimator="resnet56").prefers_gpu(digits)
    for model in SAMME(), PlainEnsemble():
        assert not model.prefers_gpu(iris)
        assert not model.prefers_gpu(digits)
    assert not Changed().prefers_gpu(MNIST)
    assert not MartiBoost().prefers_gpu(MNIST)
    with pytest.raises(ValueError, match="has no GPU code"):
        MartiBoost(device="cuda").fit(X, Y)
