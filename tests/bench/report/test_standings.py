"""The standings and their statistics, against hand counts and other libraries' methods."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from boostbench.report.statistics import effects, spread
from boostbench.report.statistics.decision import OverFits
from boostbench.report.statistics.standings import by_condition, standings
from boostbench.results.metrics import METRICS
from boostbench.results.predictions import Predictions

ERROR = METRICS["error"]


def finals(error, boosters="abc", datasets=8, conditions=("clean",), seeds=1):
    """`error(booster, dataset, condition, seed)` gives a cell's, or None if it has no result."""
    columns = ["booster", "dataset", "condition", "seed"]
    cells = list(product(boosters, range(datasets), conditions, range(seeds)))
    rows = pd.DataFrame(cells, columns=columns).assign(fold=0, seconds=2.0)
    rows["test_error_pct"] = pd.Series([error(*cell) for cell in cells], dtype=float)
    return rows.dropna().assign(auc=lambda rows: 1 - rows["test_error_pct"] / 100)


def test_the_columns_are_as_counted_by_hand():
    errors = {"a": [20, 10], "b": [10, 10], "c": [40, 30]}
    noise = {"a": 1, "b": 15, "c": 3}

    def error(booster, dataset, condition, seed):
        return errors[booster][dataset] + (noise[booster] if condition == "noisy" else 0)

    rows = finals(error, datasets=2, conditions=["clean", "noisy"])
    each = by_condition(rows, ERROR)
    clean = each["clean"].table
    assert clean["mean_rank"].to_dict() == {"b": 1.25, "a": 1.75, "c": 3}
    assert clean["wins"].tolist() == [2, 1, 0]
    assert clean["relative_loss"].tolist() == pytest.approx([1, 2**0.5, 12**0.5])
    assert clean["added_error_pct"].isna().all()
    assert each["noisy"].table["added_error_pct"].to_dict() == noise
    assert (each["clean"].record("a"), each["noisy"].leader) == ((1, 0), "a")
    overall = standings(rows, ERROR)
    assert overall.table["mean_rank"].to_dict() == {"a": 1.375, "b": 1.625, "c": 3}
    assert not overall.decided
    assert not overall.behind


def test_auc_ranks_the_highest_first_and_a_perfect_score_leaves_ratios_finite():
    rows = finals(lambda booster, *_: {"a": 5, "b": 0, "c": 1}[booster])
    for metric in (ERROR, METRICS["auc"]):
        table = standings(rows, metric).table
        assert table["relative_loss"].to_dict() == pytest.approx({"b": 1, "c": 10, "a": 50})
        assert list(table.index) == ["b", "c", "a"]


def test_only_cells_that_every_booster_has_count():
    def error(booster, dataset, condition, seed):
        hard = (dataset, seed) == (0, 1)
        if (booster == "b" and hard) or (booster == "c" and dataset):
            return None
        return 90 if hard else {"a": 10, "b": 11, "c": 1}[booster]

    ranked = standings(finals(error, seeds=2), ERROR)
    assert ranked.table["mean"].to_dict() == {"a": 10, "b": 11}
    assert (ranked.unranked, len(ranked.datasets)) == (["c"], 8)


def test_two_boosters_over_data_sets_get_wilcoxons_p():
    errors = np.random.default_rng(0).uniform(5, 30, (12, 2)) + np.array([0, 8])
    ranked = standings(finals(lambda b, d, *_: errors[d, "ab".index(b)], "ab", 12), ERROR)
    expected = stats.wilcoxon(np.log(errors[:, 0] / errors[:, 1])).pvalue
    assert ranked.table["p"].tolist() == pytest.approx([1, expected])


def test_conditions_of_one_data_set_count_once():
    def error(booster, dataset, *_):
        return 10 + dataset + "abc".index(booster)

    assert not standings(finals(error, datasets=5, conditions="wxyz"), ERROR).decided
    assert standings(finals(error, "ab", 6, "wxyz"), ERROR).table["p"].iloc[1] == 2 / 2**6


def made(classes, rows=150):
    random = np.random.default_rng(0)
    truth = random.choice(classes, rows, p=np.arange(1, classes + 1) / sum(range(classes + 1)))
    p = np.exp(np.eye(classes)[truth] + random.normal(size=(rows, classes)).round())  # with ties
    return Predictions(np.arange(rows), truth, p.argmax(axis=1), p / p.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_every_metric_has_row_effects_that_match_leaving_the_row_out(metric, classes):
    whole = made(classes)
    without = [metric.score(whole.take(whole.rows != row)) for row in whole.rows]
    change = metric.loss(metric.score(whole)) - metric.loss(np.array(without))
    found = effects.tested(metric, whole).effects.ravel()
    assert found == pytest.approx(change, abs=0.05 * np.abs(change).max())


def test_rows_that_kept_one_probability_have_no_effect_on_auc():
    sampled = made(3)
    sampled.probabilities[::2, 0] = np.nan
    found = effects.tested(METRICS["auc"], sampled).effects
    assert not found[::2].any()
    assert found[1::2] == pytest.approx(
        effects.tested(METRICS["auc"], sampled.whole_rows()).effects
    )


def test_a_metric_with_no_formula_gets_nearly_the_same_variance():
    whole, log_loss = made(3, rows=2000), METRICS["log-loss"]
    exact, jackknifed = (
        spread.Spread.of([effects.tested(metric, whole)])
        for metric in (log_loss, replace(log_loss, name="new"))
    )
    assert jackknifed.of_rows == pytest.approx(exact.of_rows, rel=0.3)
    assert jackknifed.units == exact.units


def fit(wrong, units=None):
    wrong = 100.0 * np.reshape(wrong, (len(wrong), -1))
    units = np.arange(len(wrong)) if units is None else units
    return spread.Tested(wrong.mean(axis=0), units, (wrong - wrong.mean(axis=0)) / len(wrong))


def ends(fits):
    made = spread.Spread.of(fits)
    return np.ravel(spread.interval(made.losses.mean(axis=0), made.variance(np.eye(1)), 100))


@pytest.mark.parametrize("count", [0, 40])
def test_a_row_counts_once_however_often_it_is_tested(count):
    wrong = np.arange(1000) % 25 < count / 40
    wilson = 100 * np.array(stats.binomtest(count, 1000).proportion_ci(method="wilson"))
    folds = [fit(wrong[rows], rows) for rows in np.split(np.arange(1000), 5)]
    tripled = fit(np.repeat(wrong, 3), np.repeat(np.arange(1000), 3))
    for fits in ([fit(wrong)], [fit(wrong)] * 3, folds, [tripled]):
        assert ends(fits) == pytest.approx(wilson, abs=0.01)


def test_a_pairs_own_test_is_the_paired_t_test():
    random = np.random.default_rng(0)
    made = spread.Spread.of(fit(random.random((200, 2)) < [0.2, 0.3]) for _ in range(4))
    assert OverFits([made]).pair_by_pair()[1] == pytest.approx(stats.ttest_rel(*made.losses.T)[1])
