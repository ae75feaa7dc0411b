"""Label noise."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score

from boostbench.data.dataset import Dataset
from boostbench.data.loading import load
from boostbench.data.noise import Noise
from boostzoo.data.columns import Columns


def noisy(noise, y, seed=0, X=None, **more):
    data = Dataset.of(np.zeros((len(y), 1)) if X is None else X, y, **more)
    labels, _ = noise.apply(data, np.arange(len(y)), seed)
    assert_array_equal(data.y, y)
    return labels


@pytest.mark.parametrize(("n_classes", "rate", "changed"), [(10, 0.5, 5000), (2, 0.2, 2000)])
@pytest.mark.parametrize("kind", ["symmetric", "pair"])
def test_noise_changes_an_exact_count_in_a_copy(n_classes, rate, changed, kind):
    y = np.arange(10_000) % n_classes
    noise = Noise(kind=kind, rate=rate)
    labels = noisy(noise, y)
    assert (labels != y).sum() == changed
    assert_array_equal(noisy(noise, y), labels)
    assert (noisy(noise, y, seed=1) != labels).any()
    steps = np.bincount((labels - y) % n_classes, minlength=n_classes)[1:]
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
    assert confusion_matrix(y, noisy(Noise(matrix=matrix), y)).tolist() == expected


def test_each_problem_draws_its_own_rate():
    noise, rates = Noise(between=(0.1, 0.3)), []
    for number in range(20):
        data = load(f"random-problem:{number}")
        labels, rate = noise.apply(data, np.arange(len(data.y)), seed=0)
        assert (labels != data.y).sum() == round(rate * len(labels))
        assert 200 <= data.n_train <= 3000
        assert 2 <= len(data.classes) <= 10
        rates.append(rate)
    assert 0.1 <= min(rates) < 0.15 < 0.25 < max(rates) <= 0.3


@pytest.mark.parametrize("noise", [Noise(kind="one-way", rate=0.3), Noise(kind="lopsided")])
def test_one_way_noise_hides_the_rarest_class_in_the_commonest(noise):
    y = np.repeat([0, 1], [100, 900])
    assert confusion_matrix(y, noisy(noise, y)).tolist() == [[70, 30], [0, 900]]


def test_with_more_classes_lopsided_noise_is_pair_flip():
    y = np.repeat([0, 1, 2], [50, 10, 100])
    expected = [[40, 10, 0], [0, 8, 2], [20, 0, 80]]
    assert confusion_matrix(y, noisy(Noise(kind="lopsided"), y)).tolist() == expected
    one_way = confusion_matrix(y, noisy(Noise(kind="one-way", rate=0.5), y))
    assert one_way.tolist() == [[50, 0, 0], [0, 5, 5], [0, 0, 100]]


def test_with_two_classes_the_features_decide_which_rows_flip():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(8000, 3)) * [1, 1000, 0], random.integers(0, 2, 8000)
    X[::10, 0] = np.nan
    flipped = noisy(Noise(kind="instance", rate=0.2), y, X=X) != y
    assert flipped.mean() == pytest.approx(0.205, abs=0.015)  # the cut at 0 raises the mean
    scaled = np.nan_to_num(X / [1, 1000, 1])
    scores = LogisticRegression().fit(scaled, flipped).decision_function(scaled)
    assert roc_auc_score(flipped, scores) > 0.62


def test_with_more_classes_a_category_decides_where_a_flip_goes():
    random = np.random.default_rng(0)
    frame, y = pd.DataFrame({"town": random.choice(list("abcd"), 9000)}), np.arange(9000) % 5
    columns = Columns.fit(frame)
    labels = noisy(Noise(kind="instance", rate=0.4), y, X=columns.encode(frame), columns=columns)
    flips = frame.assign(y=y, to=labels)[labels != y]
    assert len(flips) / 9000 == pytest.approx(0.4, abs=0.02)
    shares = flips.groupby(["y", "town"])["to"].value_counts(normalize=True)
    assert shares.groupby(["y", "to"]).std().mean() > 0.1  # by chance alone, 0.03


def test_recorded_noise_draws_one_of_each_rows_votes():
    y, votes = np.arange(900) % 3, np.tile([[2, -1, 1], [-1, -1, 0], [-1, -1, -1]], (300, 1))
    labels = noisy(Noise(kind="recorded"), y, votes=votes)
    assert np.bincount(labels[::3]) == pytest.approx([0, 150, 150], abs=30)
    assert (set(labels[1::3]), set(labels[2::3])) == ({0}, {2})
    assert (noisy(Noise(kind="recorded"), y, seed=1, votes=votes) != labels).any()


@pytest.mark.parametrize(("name", "rate"), [("music", 0.45), ("labelme", 0.27)])
def test_the_crowds_are_as_wrong_as_is_known(name, rate, real_mirror, monkeypatch):
    monkeypatch.setenv("BOOSTBENCH_MIRROR", str(real_mirror))
    data = load(name)
    rates = [Noise(kind="recorded").apply(data, np.arange(data.n_train), s)[1] for s in range(9)]
    assert np.mean(rates) == pytest.approx(rate, abs=0.02)
