"""Training rows and test rows."""

import numpy as np
import pytest

from boostbench.data.catalogue import entry
from boostbench.data.dataset import Dataset
from boostbench.data.facts import describe
from boostbench.data.loading import load
from boostbench.data.splits import Split
from boostbench.errors import UserError

X, Y = np.random.default_rng(0).normal(size=(600, 3)), np.arange(600) // 3 % 2
CUSTOMERS = np.arange(600) // 3


def notes(data):
    return " ".join(describe(entry("iris"), data).notes)


def test_splits_are_stratified_and_folds_test_each_row_once():
    data = load("wine")
    train, test = Split().rows(data, seed=0, fold=None)
    assert sorted([*train, *test]) == list(range(178))
    assert np.bincount(data.y[test]) == pytest.approx(0.3 * np.bincount(data.y), abs=2.2)
    assert set(test) != set(Split().rows(data, seed=1, fold=None)[1])
    folds = [Split().rows(data, 0, (fold, 5))[1] for fold in range(5)]
    assert sorted(np.concatenate(folds)) == list(range(178))


def test_large_tables_are_cut_to_size_class_by_class():
    data = Dataset.of(X, np.arange(600) % 10 == 0)
    train, test = Split(test_share=0.35, most_train=100, most_test=50).rows(data, seed=0)
    assert (len(train), len(test), len({*train, *test})) == (100, 50, 150)
    assert (data.y[train].sum(), data.y[test].sum()) == (10, 5)


@pytest.mark.parametrize("fold", [None, (1, 4)])
def test_a_customer_is_on_one_side_and_that_is_said(fold):
    data = Dataset.of(X, Y, groups=CUSTOMERS)
    train, test = Split().rows(data, 0, fold)
    assert not {*CUSTOMERS[train]} & {*CUSTOMERS[test]}
    assert len(train) + len(test) == 600
    assert "The rows form 200 groups" in notes(data)


def test_copies_are_on_one_side_and_that_is_said():
    data = Dataset.of(np.vstack([X, X]), np.r_[Y, Y])
    train, test = Split().rows(data, 0)
    assert not {*train % 600} & {*test % 600}
    assert "that they repeat: 600" in notes(data)


def test_test_rows_come_later_and_from_other_customers():
    times = np.random.default_rng(0).normal(CUSTOMERS, 3).round()
    data, tested = Dataset.of(X, Y, groups=CUSTOMERS, times=times), []
    for fold in None, (0, 3), (1, 3), (2, 3):
        train, test = Split().rows(data, 0, fold)
        assert times[train].max() < times[test].min()
        assert not {*CUSTOMERS[train]} & {*CUSTOMERS[test]}
        assert len(test) == pytest.approx(150 if fold else 180, abs=25)
        tested += list(test) if fold else []
    assert len(tested) == len(set(tested))
    assert "The test rows are the latest" in notes(data)


def test_a_split_that_cannot_be_made_is_refused():
    with pytest.raises(UserError, match="too few rows, groups or distinct times"):
        Split().rows(Dataset.of(X, Y, times=np.zeros(600)), 0)
