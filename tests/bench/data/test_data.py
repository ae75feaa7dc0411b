"""Label noise, splits and generated problems."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import confusion_matrix

from boostbench.data import catalogue
from boostbench.data.generated import long_servedio
from boostbench.data.loading import load
from boostbench.data.noise import Noise
from boostbench.data.splits import Split


@pytest.mark.parametrize(("n_classes", "rate", "changed"), [(10, 0.5, 5000), (2, 0.2, 2000)])
@pytest.mark.parametrize("kind", ["symmetric", "pair"])
def test_noise_changes_an_exact_count_in_a_copy(n_classes, rate, changed, kind):
    y = np.arange(10_000) % n_classes
    noise = Noise(kind=kind, rate=rate)
    noisy, _ = noise.apply(y, n_classes, seed=0)
    assert (noisy != y).sum() == changed
    assert_array_equal(y, np.arange(10_000) % n_classes)
    assert_array_equal(noise.apply(y, n_classes, seed=0)[0], noisy)
    assert (noise.apply(y, n_classes, seed=1)[0] != noisy).any()
    steps = np.bincount((noisy - y) % n_classes, minlength=n_classes)[1:]
    if kind == "pair":
        assert steps[0] == changed
    else:
        assert steps == pytest.approx(np.full(n_classes - 1, changed / (n_classes - 1)), rel=0.15)


@pytest.mark.parametrize(
    ("matrix", "size", "expected"),
    [
        ([[0.5, 0.5], [0.5, 0.5]], 100, [[50, 50], [50, 50]]),
        ([[0.71, 0.29], [0.004, 0.996]], 100, [[71, 29], [0, 100]]),
        ([[0.81, 0.19], [0, 1]], 10, [[8, 2], [0, 10]]),
        ([[0, 0.5, 0.5], [0, 1, 0], [0, 0, 1]], 3, [[0, 1, 2], [0, 3, 0], [0, 0, 3]]),
    ],
)
def test_a_matrix_moves_the_nearest_count_and_no_row_twice(matrix, size, expected):
    y = np.repeat(range(len(matrix)), size)
    assert (
        confusion_matrix(y, Noise(matrix=matrix).apply(y, len(matrix), 0)[0]).tolist() == expected
    )


def test_each_problem_draws_its_own_rate():
    noise, rates = Noise(between=(0.1, 0.3)), []
    for number in range(20):
        data = load(f"random-problem:{number}")
        noisy, rate = noise.apply(data.y, len(data.classes), seed=0)
        assert (noisy != data.y).sum() == round(rate * len(noisy))
        assert 200 <= data.n_train <= 3000
        assert 2 <= len(data.classes) <= 10
        rates.append(rate)
    assert 0.1 <= min(rates) < 0.15 < 0.25 < max(rates) <= 0.3


def test_splits_are_stratified_and_folds_test_each_row_once():
    data = load("wine")
    train, test = Split().rows(data, seed=0, fold=None)
    assert sorted([*train, *test]) == list(range(178))
    assert np.bincount(data.y[test]) == pytest.approx(0.3 * np.bincount(data.y), abs=2.2)
    assert set(test) != set(Split().rows(data, seed=1, fold=None)[1])
    folds = [Split().rows(data, 0, (fold, 5))[1] for fold in range(5)]
    assert sorted(np.concatenate(folds)) == list(range(178))


def test_long_and_servedios_problem_has_its_three_kinds_of_row():
    X, y, _ = long_servedio(0, train=4000, test=0)
    agrees = y[:, None] == X
    kinds, counts = np.unique(
        np.c_[agrees[:, :11].sum(axis=1), agrees[:, 11:].sum(axis=1)], axis=0, return_counts=True
    )
    assert kinds.tolist() == [[5, 6], [11, 0], [11, 10]]
    assert counts / 4000 == pytest.approx([0.5, 0.25, 0.25], abs=0.03)


@pytest.mark.parametrize("name", catalogue.paths())
def test_every_catalogue_entry_is_complete(name):
    source = catalogue.entry(name)
    assert source.credit
    assert source.numbered or source.shape
    if not source.files and not source.path:
        assert len(load(name + ":1" * source.numbered).y) >= 150
