"""How often the tests cry wolf and the intervals miss, on learners whose true loss is known.

`python tests/bench/report/test_simulations.py` prints the rates of docs/report.md, from more runs.
"""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.datasets import make_classification
from sklearn.tree import ExtraTreeClassifier

from boostbench.report.statistics import effects
from boostbench.report.statistics.decision import OverDatasets, OverFits, p_values
from boostbench.report.statistics.spread import ALPHA, Spread, Variance, interval, side_by_side
from boostbench.results.metrics import METRICS
from boostbench.results.predictions import Predictions

ROWS, TESTED = 900, 300
SKILL = 1.0  # half the distance between the classes' scores: an error of 16%
# The standard deviation of a fit's skill. At 0.07 it moves the error about as much as the draw of
# the test rows does, and at 0.25 three times as much.
LUCK = {"steady": 0, "lucky": 0.07, "erratic": 0.25}
# An interval's median width, over what one who knew the variance would need. Student's interval
# from three values has 1.8, and where luck is nearly all, that is what there is to go on.
WIDEST = {"steady": 1.15, "lucky": 1.4, "erratic": 1.9}
DESIGNS = ["3 seeds, fixed rows", "2 seeds, new splits", "3 seeds, new splits", "5 folds"]
GROUPED = "3 seeds, groups of 3"


def splits(design, random):
    count = int(design[0])
    if design.endswith("folds"):
        return np.array_split(random.permutation(ROWS), count)
    if design.endswith("fixed rows"):
        return [np.arange(TESTED)] * count
    if design == GROUPED:
        chosen = [random.permutation(ROWS // 3)[: TESTED // 3] for _ in range(count)]
        return [np.flatnonzero(np.isin(np.arange(ROWS) // 3, groups)) for groups in chosen]
    return [random.permutation(ROWS)[:TESTED] for _ in range(count)]


def simulate(random, design, skills, luck, metric=METRICS["error"], rows=ROWS):
    """One study. Learners share most of what makes a row hard, and each fit has its own luck."""
    size = 3 if design == GROUPED else 1
    truth = np.repeat(random.random(rows // size) < 0.3, size).astype(int)
    hardness, fits = np.repeat(random.normal(size=rows // size), size), []
    for tested in splits(design, random) if rows == ROWS else [np.arange(rows)]:
        each = []
        for skill in skills + luck * random.normal(size=len(skills)):
            blur = 0.9 * hardness[tested] + np.sqrt(0.19) * random.normal(size=len(tested))
            p = expit(2 * (skill * (2 * truth[tested] - 1) + blur))
            both = np.stack([1 - p, p], axis=1)
            made = Predictions(tested, truth[tested], p > 0.5, both, tested // size)
            each.append(effects.tested(metric, made))
        fits.append(side_by_side(each))
    return Spread.of(fits)


def behind(study):
    """For each learner, whether it is called behind the one that came first."""
    order = np.argsort(study.losses.mean(axis=0))
    both = np.ix_(order, order)
    ranked = Spread(study.losses[:, order], study.of_rows[both], study.explained[both], study.units)
    return (p_values(OverFits([ranked])) < ALPHA)[np.argsort(order)]


def false_alarms(design, luck, copies=2, metric="error", runs=300):
    random, skills = np.random.default_rng(0), np.full(copies, SKILL)
    studies = (simulate(random, design, skills, luck, METRICS[metric]) for _ in range(runs))
    return np.mean([behind(study).any() for study in studies])


def coverage(design, luck, metric="error", runs=300):
    """The share of intervals that hold the truth, and their median width over the least needed."""
    random, measure = np.random.default_rng(1), METRICS[metric]
    # The true loss is a mean over the fits' luck, here by quadrature on very many rows.
    points, weights = np.polynomial.hermite_e.hermegauss(3)
    truth = simulate(random, "", SKILL + luck * points, 0, measure, rows=150_000).losses[0]
    truth = np.average(truth, weights=weights)
    studies = [simulate(random, design, np.array([SKILL]), luck, measure) for _ in range(runs)]
    means = np.array([study.losses.mean() for study in studies])
    variance = Variance(*np.hstack([study.variance(np.eye(1)) for study in studies]))
    most = {"auc": 1, "log-loss": None}.get(metric, 100)
    low, high = interval(means, variance, most)
    needed = 2 * stats.norm.isf(ALPHA / 2) * means.std()
    return np.mean((low <= truth) & (truth <= high)), np.median(high - low) / needed


def over_datasets(skills, tables, runs=200):
    """By run and learner, whether it is called behind. Each table has one fit of each."""
    random, called = np.random.default_rng(2), []
    for _ in range(runs):
        usual = random.normal(size=(tables, 1))
        losses = np.exp(usual - skills + random.normal(size=(tables, len(skills))))
        order = np.argsort(stats.rankdata(losses, axis=1).mean(axis=0))
        p = p_values(OverDatasets(list(losses[:, None, order])))
        called.append((p < ALPHA)[np.argsort(order)])
    return np.array(called)


def at_most(rate, runs):
    """What a true rate can reach by chance in so many runs."""
    return stats.binom.isf(0.02, runs, rate) / runs


@pytest.mark.parametrize("luck", LUCK.values(), ids=LUCK)
@pytest.mark.parametrize("design", [*DESIGNS, GROUPED])
def test_a_learner_is_seldom_called_different_from_itself(design, luck):
    assert false_alarms(design, luck, runs=200) <= at_most(ALPHA, 200)


@pytest.mark.parametrize("metric", METRICS)
def test_nor_is_the_best_of_its_copies_by_any_metric(metric):
    rate = false_alarms(DESIGNS[0], LUCK["lucky"], copies=5, metric=metric, runs=100)
    assert rate <= at_most(ALPHA, 100)


def test_nor_is_a_real_learner_whose_fits_differ_widely():
    X, y = make_classification(ROWS, 10, n_informative=5, random_state=0)
    random, alarms = np.random.default_rng(4), []

    def fit(tested):
        tree = ExtraTreeClassifier(max_depth=4, random_state=random.integers(2**31))
        labels = tree.fit(np.delete(X, tested, 0), np.delete(y, tested)).predict(X[tested])
        return effects.tested(METRICS["error"], Predictions(tested, y[tested], labels))

    for _ in range(100):
        fits = [side_by_side([fit(rows), fit(rows)]) for rows in splits(DESIGNS[0], random)]
        alarms.append(behind(Spread.of(fits)).any())
    assert np.mean(alarms) <= at_most(ALPHA, 100)


@pytest.mark.parametrize(
    ("design", "luck"),
    [("1 seed, fixed rows", "steady"), *product([*DESIGNS, GROUPED], LUCK)],
)
def test_intervals_cover_and_are_no_wider_than_they_need_be(design, luck):
    covered, width = coverage(design, LUCK[luck])
    if (design, luck) == ("2 seeds, new splits", "erratic"):
        assert covered > 0.8  # two fits cannot show that much luck; docs/report.md says so
    else:
        assert 0.91 <= covered <= 0.985
    assert width < WIDEST[luck]


@pytest.mark.parametrize("metric", list(METRICS)[1:])
def test_so_do_those_of_the_other_metrics(metric):
    covered, width = coverage("3 seeds, new splits", LUCK["lucky"], metric, runs=200)
    assert 0.91 <= covered <= 0.985
    assert width < WIDEST["lucky"]


@pytest.mark.parametrize("design", ["3 seeds, fixed rows", "3 seeds, new splits", "5 folds"])
def test_a_wide_gap_on_one_table_is_found_in_a_crowd(design):
    random, skills = np.random.default_rng(3), np.array([SKILL] * 5 + [0.6, 0])  # 16, 27 and 50%
    found = np.mean([behind(simulate(random, design, skills, 0.03)) for _ in range(30)], axis=0)
    assert found[-2:].min() > 0.9


def test_over_tables_copies_are_level_and_a_clear_winner_is_called():
    for copies in (2, 14):
        assert over_datasets(np.zeros(copies), 20, runs=100).any(axis=1).mean() <= at_most(
            ALPHA, 100
        )
    # The leader beats any one rival on 17 tables of 20 on average, and then on 19.
    assert over_datasets(np.r_[1.5, np.zeros(13)], 20, runs=20)[:, 1:].mean() > 0.8
    assert over_datasets(np.r_[2.3, np.zeros(13)], 20, runs=20)[:, 1:].all()


if __name__ == "__main__":
    RUNS = 1000
    print("design: false alarms of 2 copies, of 7; coverage; width, each for", ", ".join(LUCK))
    for name in [*DESIGNS, GROUPED]:
        for copies in (2, 7):
            print(name, copies, [false_alarms(name, x, copies, runs=RUNS) for x in LUCK.values()])
        print(name, np.round([coverage(name, x, runs=RUNS) for x in LUCK.values()], 3).T.tolist())
    for name in list(METRICS)[1:]:
        rates = [false_alarms(DESIGNS[2], x, 2, name, RUNS) for x in LUCK.values()]
        covered = [coverage(DESIGNS[2], x, name, RUNS) for x in LUCK.values()]
        print(name, rates, np.round(covered, 3).T.tolist())
    for copies in (2, 14):
        print("20 tables", copies, over_datasets(np.zeros(copies), 20, RUNS).any(axis=1).mean())
    for lead in (1.0, 1.5):
        called = over_datasets(np.r_[lead, np.zeros(13)], 20, RUNS // 5)[:, 1:]
        print("wins", stats.norm.cdf(lead / 2**0.5), called.mean(), called.all(axis=1).mean())
