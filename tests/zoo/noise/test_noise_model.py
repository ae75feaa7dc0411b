"""The model of label noise, on probabilities and matrices that are known."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from boostzoo.noise.drawing import draw_rows
from boostzoo.noise.labels import UNCHECKED, Labels
from boostzoo.noise.likelihood import Likelihood
from boostzoo.noise.matrices import Lopsided, symmetric
from boostzoo.noise.model import settle_noise
from boostzoo.noise.rate import Rates

RANDOM = np.random.default_rng(0)
SCORES = 4 * RANDOM.normal(size=(4000, 4))
P = softmax(SCORES, axis=1)
PAIRS = 0.8 * np.eye(4) + 0.2 * np.roll(np.eye(4), 1, axis=1)


def drawn(p, seed):
    return (np.random.default_rng(seed).random((len(p), 1)) > p.cumsum(axis=1)[:, :-1]).sum(axis=1)


TRUTH = drawn(P, 1)


def check(labels, chances):
    true, chance = np.full(len(TRUTH), UNCHECKED), np.ones(len(TRUTH))
    true[list(chances)], chance[list(chances)] = TRUTH[list(chances)], list(chances.values())
    return replace(labels, true=true, chances=chance)


@pytest.mark.parametrize(
    "matrix", [np.eye(4), symmetric(0.3, 4), PAIRS], ids=["clean", "even", "pairs"]
)
def test_the_matrix_and_the_useful_scores_are_recovered(matrix):
    labels = Labels.unchecked(drawn(matrix[TRUTH], 2), 4)
    verdict = settle_noise(np.array([SCORES / 2, SCORES[::-1]]), labels)
    assert_allclose(verdict.matrix, matrix, atol=0.035 if matrix[0, 1] else 0)
    assert_allclose(verdict.fit.weights, [2, 0], atol=0.35)


def test_the_likelihoods_slopes_are_its_differences():
    labels = check(Labels.unchecked(drawn(PAIRS[TRUTH], 2), 4), dict.fromkeys(range(300), 0.1))
    likelihood = Likelihood(np.array([SCORES, SCORES**2]), labels)
    family, point = Lopsided(np.array([1, 2, 0, 0]), 0.9), RANDOM.uniform(0.05, 0.2, 11)

    def at(point):
        return likelihood._penalised(family, *np.split(point, [2, 6]))

    differences = [(at(point + step)[0] - at(point - step)[0]) / 2e-3 for step in 1e-3 * np.eye(11)]
    assert_allclose(at(point)[1], differences, rtol=0.01, atol=0.5)


def test_each_row_is_drawn_as_often_as_its_chance_says():
    disagreement = np.r_[np.zeros(30), np.full(8, 0.2), 1, 1]
    draws = [draw_rows(disagreement, 12, seed) for seed in range(2000)]
    chances = {row: chance for draw in draws for row, chance in draw.items()}
    assert {len(draw) for draw in draws} == {12}
    assert chances[39] == 1 > chances[30] > chances[0] > 0
    counts = np.bincount([row for draw in draws for row in draw])
    assert_allclose(counts / 2000, [chances[row] for row in range(40)], atol=0.035)


@pytest.mark.parametrize("rate", [0.03, 0.2])
@pytest.mark.parametrize("believed", [0, 0.2], ids=["no noise believed", "noise believed"])
def test_checked_rows_cover_the_rate_whatever_the_model_believes(rate, believed):
    labels = Labels.unchecked(drawn(symmetric(rate, 4)[TRUTH], 2), 4)
    p, truth = softmax(SCORES / 3, axis=1), np.mean(labels.given != TRUTH)
    disagreement, everyone = 1 - p[np.arange(len(p)), labels.given], np.ones(len(p), bool)
    samples = (check(labels, draw_rows(disagreement, 200, seed)) for seed in range(300))
    estimates, low, high = np.transpose(
        [Rates(p, sample, symmetric(believed, 4)).among(everyone) for sample in samples]
    )
    assert estimates.mean() == pytest.approx(truth, abs=0.004)
    assert 0.92 <= np.mean((low <= truth) & (truth <= high)) < 1


def test_with_no_checked_rows_the_range_runs_from_the_evident_noise_to_the_disagreement():
    matrix = symmetric(0.2, 4)
    labels = Labels.unchecked(drawn(matrix[TRUTH], 2), 4)
    rate = Rates(P, labels, matrix).among(np.ones(len(P), bool))
    assert 0.1 < rate.low < 0.2
    assert rate.high == pytest.approx(np.mean(P.argmax(axis=1) != labels.given) + 0.022, abs=0.002)
