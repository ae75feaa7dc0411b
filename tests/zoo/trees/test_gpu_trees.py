"""The GPU engine against the CPU's. With no GPU, its tests run under Triton's interpreter."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification

from boostzoo import SAMME, AdaBoostMH, NoiseAwareBoost, SoftmaxBoost
from boostzoo.trees.learner import TreeLearner

pytest.importorskip("triton")

X, Y = make_classification(
    600, 4, n_informative=4, n_redundant=0, n_classes=3, flip_y=0.2, random_state=0
)
X[::7, 1] = np.nan

# Triton compiles with no card, if it is told which one. This catches what the interpreter allows.
COMPILE = """
import numpy, torch, triton
from triton.backends.compiler import GPUTarget
from boostzoo.trees.cuda import grower, kernels
from boostzoo.trees.cpu.histogram import Entries

class Compiled:
    def __init__(self, kernel):
        self.kernel = kernel
    def __getitem__(self, grid):
        return self.compile
    def compile(self, *given):
        types, constants = {}, {}
        for parameter, value in zip(self.kernel.params, given, strict=True):
            tensor = isinstance(value, torch.Tensor)
            one = not tensor and value == 1 and not parameter.do_not_specialize
            if parameter.is_constexpr or one:
                types[parameter.name], constants[parameter.name] = "constexpr", value
            else:
                pointers = {1: "*u8", 4: "*i32", 8: "*i64"}
                types[parameter.name] = pointers[value.itemsize] if tensor else "i32"
        source = triton.compiler.ASTSource(self.kernel, types, constants)
        print(len(triton.compile(source, GPUTarget("cuda", 90, 32)).asm["cubin"]) > 0)

for name in "add_entries", "find_splits", "route", "descend":
    setattr(kernels, name, Compiled(getattr(kernels, name)))
codes = torch.tensor([[63] * 40, [255] * 40], dtype=torch.uint8)
two, best = torch.zeros(2, dtype=torch.int32), torch.zeros(2, dtype=torch.int64)
for paired, n_amounts, width in (False, 1, 10), (True, 52, 52):
    entries = Entries(two, two, two.new_zeros(2, n_amounts))
    grower.CudaGrower(codes, width)._search(entries, two, (two, two, two), paired, 5)
    grower.CudaGrower(codes, width)._route(entries, two, two, best, two)
grower.descend(numpy.zeros((1, 4), numpy.uint32), 3, codes)
"""


@pytest.mark.gpu
@pytest.mark.parametrize(("n_classes", "batch"), [(2, 99), (35, 3)])
def test_trees_are_the_cpus(n_classes, batch, monkeypatch, card):
    from boostzoo.trees.cuda import grower

    random = np.random.default_rng(n_classes)
    codes = 2 * random.integers(0, 6, (900, 3)) * (random.random((900, 3)) < 0.7)
    codes = np.where(random.random(codes.shape) < [0, 0.1, 0.3], 255, codes).astype("u1", order="F")
    y, weights = (
        (codes.sum(axis=1, dtype=int) + random.integers(0, 9, 900)) % n_classes,
        random.random(900),
    )
    signed = random.normal(size=(900, n_classes)) + np.eye(n_classes)[y]
    monkeypatch.setattr(grower, "MAX_HISTOGRAM_BYTES", batch * 4 * 3 * 17 * 2 * n_classes)
    new_rows = np.asfortranarray(random.choice([*range(12), 255], (500, 3)), "u1")
    for method, given in ("fit_classes", (y, weights)), ("fit_signs", (signed,)):
        expected = getattr(TreeLearner(codes, 3, 1), method)(*given, seed=0)
        there = [torch.tensor(a, device="cuda").contiguous() for a in (codes, *given)]
        tree = getattr(TreeLearner(there[0], 3, 1), method)(*there[1:], seed=0)
        assert_array_equal(tree.predict(there[0]).cpu(), expected.predict(codes))
        assert_array_equal(tree.predict(new_rows), expected.predict(new_rows))


@pytest.mark.gpu
@pytest.mark.parametrize(
    "model",
    [
        SAMME(3),
        AdaBoostMH(2),
        AdaBoostMH(2, confidence_rated=True),
        SoftmaxBoost(2, n_draws=2, line_search=True),
        NoiseAwareBoost(2, n_folds=2, n_directions=1, n_distances=1),
    ],
    ids=repr,
)
def test_boosters_are_the_cpus_and_then_need_no_gpu(model, card):
    weights = np.random.default_rng(0).random(len(Y))  # leaves no ties, which differ by device
    model.set_params(max_depth=2, random_state=0, device="cpu")
    for _ in model.fit_rounds(X, Y, weights):
        shares = model.row_weights()
    expected = model.predict_proba(X)
    for _ in model.set_params(device="cuda").fit_rounds(X, Y, weights):
        on_gpu = model.row_weights()
    assert model.device_ == "cuda"
    assert_allclose(model.predict_proba(X), expected, atol=5e-3)
    assert_allclose(on_gpu, shares, atol=1e-4)
    assert b"torch" not in pickle.dumps(model)


@pytest.mark.gpu
def test_a_seed_breaks_ties_alike_on_every_run(card):
    twins = np.tile(X[:, :1], 4)
    fits = [SAMME(2, max_depth=2, device="cuda", random_state=0).fit(twins, Y) for _ in range(2)]
    first, second = (np.concatenate([tree.nodes for tree in fit.estimators_]) for fit in fits)
    assert_array_equal(first, second)
    assert len(set(first[first[:, 1] < 255, 0])) > 1


def test_the_kernels_compile_for_an_h100():
    compiling = os.environ | {"TRITON_INTERPRET": "0"}
    said = subprocess.check_output([sys.executable, "-c", COMPILE], text=True, env=compiling)
    assert said == "True\n" * 7
