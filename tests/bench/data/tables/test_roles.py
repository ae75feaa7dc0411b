"""Ids, groups, times and true labels, given or found."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

RANDOM = np.random.default_rng(0)
CUSTOMERS = RANDOM.permutation(np.repeat(np.arange(1000), 3))
X = RANDOM.normal(size=3000).round(2)


def together(values):
    return pd.factorize(np.asarray(values))[0].tolist()


def test_measurements_that_all_differ_are_kept_and_identifiers_dropped(read):
    def differing(most):
        return RANDOM.choice(most, 60, replace=False)

    kept = {
        "year": range(1961, 2021),
        "reynolds_number": differing(900_000),
        "row_length_mm": differing(3000),
        "price": [f"CHF {n}.50" for n in differing(900)],
    }
    dropped = {"n": range(60), "userId": differing(9999), "text": [f"note {n}" for n in range(60)]}
    data = read(kept | dropped)
    assert data.columns.names == list(kept)
    assert "Dropped as identifiers: n, userId, text." in data.notes
    assert data.groups is None


@pytest.mark.parametrize("name", ["customer_id", "Customer", "PatientID"])
@pytest.mark.parametrize("form", ["{}", "C{:04}"])
def test_a_plain_id_with_repeats_keeps_its_rows_together(read, name, form):
    data = read({name: [form.format(7 * n) for n in CUSTOMERS], "x": X})
    assert (data.columns.names, together(data.groups)) == (["x"], together(CUSTOMERS))
    assert f"Id: {name}." in data.notes


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("kunde", CUSTOMERS),
        ("name", [f"person {n}" for n in RANDOM.integers(1000, size=3000)]),
        ("store_id", CUSTOMERS % 50),
    ],
)
def test_what_may_be_an_id_is_asked_about(read, name, cells):
    table = {name: cells, "x": X}
    with pytest.raises(ValueError, match=f"'{name}' may say whom a row is about.* --id"):
        read(table)
    assert read(table, categories=[name]).columns.names == [name, "x"]
    assert together(read(table, id=name).groups) == together(cells)


def test_towns_and_counts_are_not_taken_for_ids(read):
    towns = [f"town {n}" for n in RANDOM.integers(400, size=3000)]
    data = read({"town": towns, "pixel": RANDOM.integers(400, size=3000)})
    assert (data.columns.names, data.groups) == (["town", "pixel"], None)


def test_ids_and_groups_join_and_a_blank_is_alone(read):
    table = {
        "who": ["007", "7", "007", "", "", "8", "NA"],
        "home": ["p", "", "q", "q", "", "", "NA"],
        "x": X[:7],
    }
    assert together(read(table, id="WHO").groups) == [0, 1, 0, 2, 3, 4, 5]
    data = read(table, id="who", group="home")
    assert (data.columns.names, together(data.groups)) == (["x"], [0, 1, 0, 0, 2, 3, 4])
    assert {"Id: who.", "Group: home."} < set(data.notes)
    with_test = read(table, {"x": X[:2]}, id="who", group="home")
    assert together(with_test.groups)[7:] == [5, 6]


def test_time(read):
    table = {"when": ["13/01/1970", "02/01/1970"], "town": ["Oslo", "Rome"]}
    data = read(table, time="when")
    assert (data.columns.names, data.times.tolist()) == (["town"], [12 * 86400, 86400])
    with pytest.raises(ValueError, match="--time needs dates or numbers, but column 'town'"):
        read(table, time="town")
    with pytest.raises(ValueError, match="Row 3 has no time in column 'when'"):
        read(table | {"when": ["13/01/1970", ""]}, time="when")


def test_true_labels_are_scored_against_and_the_target_is_a_vote(read):
    train = {"x": X[:3], "y": ["b", "b", "a"], "truth": ["b", "a", "c"]}
    data = read(train, {"x": [0], "y": ["a"], "truth": ["b"]}, true_label="truth")
    assert (data.columns.names, data.classes.tolist()) == (["x"], ["a", "b", "c"])
    assert_array_equal(data.y, [1, 0, 2, 1])
    assert_array_equal(data.votes, [[1], [1], [0], [0]])
    with pytest.raises(ValueError, match="'y' is the target"):
        read(train, true_label="y")
