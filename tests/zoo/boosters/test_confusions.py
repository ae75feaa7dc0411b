"""The fit of a whole noise matrix, on labels drawn from its own model."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from boostzoo.noise.confusions import fit_confusions
from boostzoo.noise.labels import Labels

N, K = 20_000, 5
RANDOM = np.random.default_rng(0)
LOGITS = 4 * RANDOM.standard_normal((N, K)) + np.array([2, 0, 0, 0, -2])
P = softmax(LOGITS, axis=1)
MATRIX = 0.65 * np.eye(K) + 0.25 * np.roll(np.eye(K), 1, axis=1) + 0.1 / K
TRUTH = RANDOM.multinomial(1, P).argmax(axis=1)
LABELS = Labels.unchecked(RANDOM.multinomial(1, MATRIX[TRUTH]).argmax(axis=1), K)
SCORES = (LOGITS + np.array([0, 1, 0, -1, 0])) / 2  # too timid, and biased


def test_it_recovers_the_matrix_and_the_true_probabilities():
    found = fit_confusions(SCORES, LABELS)
    assert_allclose(found.matrix, MATRIX, atol=0.03)
    assert np.abs(found.p - P).mean() < 0.01
    likelihoods = (found.p @ found.matrix)[np.arange(N), LABELS.given]
    assert found.loss == pytest.approx(-np.log(likelihoods).mean(), abs=1e-3)


def test_clean_labels_give_the_identity():
    assert_allclose(fit_confusions(SCORES, Labels.unchecked(TRUTH, K)).matrix, np.eye(K), atol=0.01)


def test_given_shares_and_a_given_matrix_are_kept():
    shares = np.array([0.3, 0.2, 0.2, 0.2, 0.1])
    found = fit_confusions(SCORES, LABELS, shares, MATRIX)
    assert_allclose(found.p.mean(axis=0), shares, atol=1e-3)
    assert_array_equal(found.matrix, MATRIX)


def test_checked_rows_show_noise_that_scores_cannot():
    found = fit_confusions(np.zeros((N, K)), replace(LABELS, true=TRUTH))
    assert_allclose(found.matrix, MATRIX, atol=0.03)


def test_a_weight_counts_as_copies_of_its_row():
    weights = 1 + 3 * (LABELS.given == TRUTH)
    copies = np.repeat(np.arange(N), weights)
    weighted = fit_confusions(SCORES, replace(LABELS, weights=weights))
    assert_allclose(
        weighted.matrix, fit_confusions(SCORES[copies], LABELS.take(copies)).matrix, atol=0.01
    )
