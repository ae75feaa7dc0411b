"""The GPU engine against the CPU's. With no GPU, it runs on the pretend card."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_classification

from boostzoo import SAMME, AdaBoostMH, NoiseAwareBoost, SoftmaxBoost
from boostzoo.runtime.arrays import on_host
from boostzoo.trees import placement
from boostzoo.trees.backend import Entries, Lookup
from boostzoo.trees.cpu.backend import CpuBackend
from boostzoo.trees.criteria import Gini, Signs
from boostzoo.trees.learner import TreeLearner
from boostzoo.trees.nodes import BY_SET, CUT, FEATURE, KIND, LEAF_CUT

pytest.importorskip("triton")

from boostzoo.trees.cuda import backend as cuda_backend
from boostzoo.trees.cuda import cuts, grower, subsets
from boostzoo.trees.cuda.backend import CudaBackend
from boostzoo.trees.cuda.transfers import upload

ROWS = 900
X, Y = make_classification(
    ROWS, 4, n_informative=4, n_redundant=0, n_classes=3, flip_y=0.2, random_state=0
)
X[::7, 1] = np.nan
TABLE = pd.DataFrame(X, columns=list("abcd")).assign(
    d=lambda t: (t["d"] // 0.5 * 7 % 11).astype(str)
)
WEIGHTS = np.random.default_rng(0).random(ROWS)  # they leave no ties, which differ by device


def random_codes(random, n_categories):
    """Ordered features have a common code, unused codes, and two in three have gaps."""
    columns = []
    for position, categories in enumerate(n_categories):
        if categories:
            codes = random.choice(random.integers(1, categories + 1, 60), ROWS)
        else:
            codes = np.where(random.random(ROWS) < 0.3, 7, 1 + 3 * random.integers(0, 40, ROWS))
        columns.append(np.where(random.random(ROWS) < 0.1 * (position % 3), 0, codes))
    return np.array(columns, np.uint16).T


def random_entries(random, codes, criterion, labelled):
    n_labels = criterion.n_classes if isinstance(criterion, Gini) else criterion.n_labels
    effects = random.normal(size=(int(codes.max()) + 1, n_labels))
    signed = effects[codes].sum(axis=1) + random.normal(size=(ROWS, n_labels))
    if isinstance(criterion, Gini):
        return Entries(None, signed.argmax(axis=1), random.random(ROWS))
    if not labelled:
        return Entries(None, None, signed)
    rows, labels = np.tile(np.arange(ROWS), 2), random.integers(n_labels, size=2 * ROWS)
    return Entries(rows, labels, signed[rows, labels] * random.random(2 * ROWS))


def grow(backend, codes, n_categories, criterion, entries, depth):
    entries = Entries(*(None if part is None else backend.put(part) for part in entries))
    grower = backend.grower(backend.put(codes), np.array(n_categories), criterion)
    # Full smoothing would leave some nodes with no gain at all, and ties differ by device.
    return grower.grow(entries, depth, 0.1, 0)


def leaf_totals(backend, growth, codes):
    """These do not depend on which side of a split is called left."""
    return growth.totals[on_host(backend.descend(growth.splits, backend.put(codes)))]


@pytest.mark.gpu
@pytest.mark.parametrize("n_categories", [[0, 0, 0], [4, 0, 20], [300, 40_000]], ids=str)
@pytest.mark.parametrize(
    ("criterion", "labelled"),
    [(Gini(2), True), (Gini(5), True), (Signs(1), False), (Signs(3), False), (Signs(3), True)],
    ids=str,
)
def test_trees_are_the_cpus(criterion, labelled, n_categories, card):
    random, cpu, cuda = np.random.default_rng(0), CpuBackend(1), CudaBackend()
    codes = random_codes(random, n_categories)
    problem = codes, n_categories, criterion, random_entries(random, codes, criterion, labelled)
    expected, grown = grow(cpu, *problem, depth=3), grow(cuda, *problem, depth=3)
    assert grown.scale == pytest.approx(expected.scale)
    assert_array_equal(grown.depths, expected.depths)
    assert (grown.splits.nodes[:, KIND] == BY_SET).any() == any(n_categories)
    # New rows have gaps and codes where the training rows had none.
    highest = [categories or 120 for categories in n_categories]
    new = random.integers(0, np.add(highest, 1), (500, len(highest)), np.uint16)
    for rows in codes, new:
        assert_array_equal(leaf_totals(cuda, grown, rows), leaf_totals(cpu, expected, rows))
        assert_array_equal(leaf_totals(cpu, grown, rows), leaf_totals(cpu, expected, rows))


@pytest.mark.gpu
def test_a_tree_is_the_same_in_batches_and_with_its_nodes_counted(card, monkeypatch):
    random, n_categories = np.random.default_rng(1), [0, 9, 0]
    codes = random_codes(random, n_categories)
    problem = codes, n_categories, Gini(4), random_entries(random, codes, Gini(4), True)
    cpu, cuda = CpuBackend(1), CudaBackend()
    monkeypatch.setattr(cuts, "HISTOGRAM_BYTES", 3 * 4 * 2 * 129 * 4)
    monkeypatch.setattr(subsets, "SUMS_AT_ONCE", 1)
    monkeypatch.setattr(grower, "MOST_UNCOUNTED", 2)
    expected, grown = grow(cpu, *problem, depth=4), grow(cuda, *problem, depth=4)
    assert_array_equal(leaf_totals(cuda, grown, codes), leaf_totals(cpu, expected, codes))


@pytest.mark.gpu
def test_pooled_pairs_of_two_classes_give_the_cpus_votes(card, monkeypatch):
    monkeypatch.setattr("boostzoo.trees.learner._TALL", 0)
    random, n_categories = np.random.default_rng(3), np.array([0, 0])
    codes = random_codes(random, n_categories)
    pairs = random.integers(0, 2, len(codes), np.int16), random.normal(size=len(codes))
    expected, grown = (
        TreeLearner(on, on.put(codes), n_categories, 2).fit_pairs(None, *map(on.put, pairs), 2, 0)
        for on in (CpuBackend(1), CudaBackend())
    )
    assert_array_equal(grown.predict(codes), expected.predict(codes))


@pytest.mark.gpu
def test_features_and_labels_past_the_first_tile_count(card):
    random, n_categories = np.random.default_rng(2), [5] * 18
    codes = random_codes(random, n_categories)[:100]
    signed = random.normal(size=(100, 18)) + 3 * np.outer(codes[:, -1] % 2, np.arange(18) == 17)
    problem = codes, n_categories, Signs(18), Entries(None, None, signed)
    cpu, cuda = CpuBackend(1), CudaBackend()
    expected, grown = grow(cpu, *problem, depth=1), grow(cuda, *problem, depth=1)
    assert grown.splits.nodes[0, FEATURE] == 17
    assert_array_equal(leaf_totals(cuda, grown, codes), leaf_totals(cpu, expected, codes))


@pytest.mark.gpu
@pytest.mark.parametrize("n_categories", [[0, 0], [2, 2]], ids=str)
def test_exclusive_or_is_learnt_and_growth_then_ends(n_categories, card, monkeypatch):
    monkeypatch.setattr(grower, "MOST_UNCOUNTED", 4)
    codes = np.array([[1, 1], [1, 2], [2, 1], [2, 2]], np.uint16)
    exclusive_or = Entries(None, np.array([0, 1, 1, 0]), np.ones(4))
    growth = grow(CudaBackend(), codes, n_categories, Gini(2), exclusive_or, depth=64)
    assert growth.depths.tolist() == [0, 1, 1, 2, 2, 2, 2]


@pytest.mark.gpu
def test_labels_are_drawn_with_their_probabilities(card):
    g, costs = np.tile([0.2, 0.5, 0.3], (ROWS, 1)), 1 - np.eye(3)
    cpu, cuda = CpuBackend(1), CudaBackend()
    expected, drawn = (
        on.draw(on.put(g), Lookup(on.put(costs), on.put(Y)), on.put(WEIGHTS), 10, 0)
        for on in (cpu, cuda)
    )
    labels, y = on_host(drawn.labels), np.tile(Y, 10)
    assert_allclose(np.bincount(labels) / len(labels), g[0], atol=0.02)
    wanted = (costs[y] @ g[0] - costs[y, labels]) * np.tile(WEIGHTS, 10)
    assert_allclose(on_host(drawn.wanted), wanted, atol=1e-6)
    assert_allclose(drawn[2:], expected[2:])


BOOSTERS = [
    SAMME(3),
    AdaBoostMH(2),
    AdaBoostMH(2, confidence_rated=True),
    SoftmaxBoost(2, n_draws=2, line_search=True),
    NoiseAwareBoost(2, n_folds=2, n_directions=1, n_distances=1, experts=["oblique", "shallow"]),
]


@pytest.mark.gpu
@pytest.mark.parametrize("y", [Y, Y == 1], ids=["three classes", "two"])
@pytest.mark.parametrize("model", BOOSTERS, ids=repr)
def test_boosters_are_the_cpus_and_then_need_no_gpu(model, y, card, monkeypatch):
    def draw_as_the_cpu_does(backend, g, costs, weights, *rest):
        costs = Lookup(*map(on_host, costs))
        draws = CpuBackend(1).draw(on_host(g), costs, on_host(weights), *rest)
        return draws._replace(labels=backend.put(draws.labels), wanted=backend.put(draws.wanted))

    monkeypatch.setattr(CudaBackend, "draw", draw_as_the_cpu_does)
    model.set_params(max_depth=2, random_state=0, device="cpu")
    for _ in model.fit_rounds(TABLE, y, WEIGHTS):
        shares = model.row_weights()
    expected = model.predict_proba(TABLE)
    for _ in model.set_params(device="cuda").fit_rounds(TABLE, y, WEIGHTS):
        on_gpu = model.row_weights()
    assert model.device_ == "cuda"
    assert_allclose(model.predict_proba(TABLE), expected, atol=5e-3)
    assert_allclose(on_gpu, shares, atol=1e-4)
    assert b"torch" not in pickle.dumps(model)


@pytest.mark.gpu
def test_a_seed_breaks_ties_alike_on_every_run(card):
    twins = np.tile(X[:, :1], 4)
    fits = [SAMME(2, max_depth=2, device="cuda", random_state=0).fit(twins, Y) for _ in range(2)]
    first, second = (np.concatenate([tree.nodes for tree in fit.estimators_]) for fit in fits)
    assert_array_equal(first, second)
    assert len(set(first[first[:, CUT] != LEAF_CUT, FEATURE])) > 1


@pytest.mark.parametrize(("columns", "depth"), [(["a", "d"], 3), (["d"], 10)])
@pytest.mark.parametrize(
    ("model", "read_backs"),
    [
        (SAMME(), 4),
        (AdaBoostMH(), 3),
        (SoftmaxBoost(), 4),
        (
            NoiseAwareBoost(n_folds=2, n_directions=0, n_distances=0, experts=["oblique"]),
            10,
        ),  # for three trees
    ],
    ids=repr,
)
def test_a_round_reads_back_a_few_times_at_any_depth(model, read_backs, columns, depth, pretend):
    """Only categories go deep here, since the interpreter takes long over a kernel's idle slots."""
    model.set_params(max_depth=depth, device="cuda", random_state=0)
    rounds = model.fit_rounds(TABLE[columns], Y)
    next(rounds)
    pretend.read_backs = 0
    next(rounds)
    assert 0 < pretend.read_backs <= read_backs


@pytest.mark.parametrize(
    ("name", "fault", "said"),
    [
        ("_built", lambda table: table.values.cpu()[table.at.cpu()], "same device"),
        ("_built", lambda table: np.take(table.values, table.at, axis=0), "same device|to numpy"),
        ("upload", lambda values: torch.tensor(upload(values).tolist()), "same device|cpu tensor"),
    ],
)
def test_the_pretend_card_catches_planted_faults(name, fault, said, pretend, monkeypatch):
    monkeypatch.setattr(cuda_backend, name, fault)
    with pytest.raises(Exception, match=said):
        AdaBoostMH(1, max_depth=1, device="cuda").fit(X, Y)


def test_sparse_rows_stay_on_the_cpu(pretend, monkeypatch):
    monkeypatch.setattr(placement, "WORTH_A_GPU", 0)
    rows = sparse.csr_array(np.nan_to_num(X))
    assert SAMME(1, max_depth=1).fit(rows, Y).device_ == "cpu"
    with pytest.raises(ValueError, match="sparse"):
        SAMME(1, max_depth=1, device="cuda").fit(rows, Y)


def test_running_out_of_memory_is_named(pretend, monkeypatch):
    def overflow(values):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(cuda_backend, "upload", overflow)
    with pytest.raises(MemoryError, match="GPU ran out of memory"):
        SAMME(max_depth=1, device="cuda").fit(X, Y)


def test_the_kernels_compile_for_an_h100_once_for_tables_of_any_size():
    script = Path(__file__).with_name("compile_for_a_card.py")
    environment = os.environ | {"TRITON_INTERPRET": "0", "PYTHONPATH": str(script.parents[2])}
    said = subprocess.check_output([sys.executable, script, "90"], text=True, env=environment)
    small, large, signs = map(json.loads, said.splitlines())
    assert small == large == {"add_entries": 1, "find_cuts": 1, "route": 1, "descend": 1}
    assert signs == {"add_entries": 2, "find_cuts": 2, "route": 2, "descend": 1}
