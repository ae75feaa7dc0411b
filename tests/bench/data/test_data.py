"""The catalogue and its generated problems."""

import numpy as np
import pytest

from boostbench.data import catalogue
from boostbench.data.generated import long_servedio
from boostbench.data.loading import load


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


def test_the_arenas_tables_load_with_their_categories(real_mirror, monkeypatch):
    monkeypatch.setenv("BOOSTBENCH_MIRROR", str(real_mirror))
    assert load("amazon").columns.n_categories.max() == 7518
    assert "ID" not in load("magic").columns.names
    assert (load("credit-g").columns.n_categories > 0).sum() == 13
