"""The interval of a score on true labels."""

from collections.abc import Sequence

import numpy as np

from boostbench.data.dataset import UNCHECKED
from boostbench.report.statistics import effects
from boostbench.report.statistics.spread import Spread, interval
from boostbench.results.metrics import LEAST_PROBABILITY, METRICS, Metric
from boostbench.results.predictions import Predictions


def true_label_interval(metric: Metric, fits: Sequence[Predictions]) -> tuple[float, float]:
    """The 95% interval of the mean loss of one booster's `fits`."""
    assert metric.estimates
    true, given = (
        Spread.of(effects.tested(each, fit) for fit in fits)
        for each in (metric, METRICS[metric.estimates])
    )
    # The fits' own luck shows far more sharply on the given labels, where every row counts.
    luck, variance = given.variance(np.eye(1)), true.variance(np.eye(1))
    variance = variance._replace(of_fits=luck.of_fits, explained=luck.explained)
    loss = true.losses.mean(axis=0)
    low, high = interval(loss, variance, metric.worst_loss)
    if metric.estimates == "log-loss":
        high = loss + np.hypot(high - loss, _one_more_wrong_label(fits))
    return low.item(), high.item()


def _one_more_wrong_label(fits: Sequence[Predictions]) -> float:
    """What the log loss would gain, had the sample found one more among rows that look right.

    Such labels are seldom drawn and cost much, so most samples understate the variance. Bounded
    metrics allow for that in Wilson's interval.
    """
    pooled = Predictions.joined(fits)
    sample = pooled.take(np.flatnonzero(pooled.checked != UNCHECKED)).whole_rows()
    assert sample.probabilities is not None and sample.chances is not None
    log_p = np.log(np.sort(sample.probabilities.astype(float)).clip(LEAST_PROBABILITY))
    added = (log_p[:, -1] - log_p[:, -2]) / sample.chances / len(np.unique(pooled.rows))
    return float(np.average(added, weights=1 / sample.chances)) if len(added) else 0.0
