"""`boostbench check`: what a booster owes the suite. A check's docstring says what to change."""

import pickle
import traceback
from collections.abc import Callable
from inspect import getdoc
from typing import Any

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_classification

from boostbench.console import console
from boostbench.errors import UserError
from boostbench.planning import plugins
from boostzoo.base import Problem

X, Y = make_classification(
    150, 6, n_informative=4, n_classes=3, n_clusters_per_class=1, class_sep=2, random_state=0
)


def _scores(model: Any, rows: Any) -> np.ndarray:
    """Its probabilities, if it has them."""
    return getattr(model, "predict_proba", model.decision_function)(rows)


def it_learns(model: Any) -> None:
    """A member's scores are added, times its vote, and the largest wins. Check their signs."""
    for y in Y, Y > 0:
        accuracy = model.fit(X[::2], y[::2]).score(X[1::2], y[1::2])
        assert accuracy > 0.75, f"Its accuracy on an easy problem is {accuracy:.2f}."


def parameters_are_only_stored(model: Any) -> None:
    """Declare parameters as annotated defaults under @parameters, and do not change them in fit."""
    before = repr(model.get_params())
    assert repr(model.fit(X, Y).get_params()) == before, "Fitting changed a parameter."


def a_seed_fixes_the_model(model: Any) -> None:
    """Draw every random number from the round's `seed`, as np.random.default_rng(seed)."""
    noisy = np.where(np.arange(len(Y)) % 5, Y, (Y + 1) % 3)
    first, second = (_scores(clone(model).fit(X, noisy), X) for _ in range(2))
    assert_array_equal(first, second)


def a_refit_starts_afresh(model: Any) -> None:
    """Make all state in `start`, and keep none on the booster or its class."""
    expected = _scores(clone(model).fit(X, Y), X)
    assert_array_equal(_scores(model.fit(X[:99, :3], Y[:99] > 0).fit(X, Y), X), expected)


def inputs_are_left_alone(model: Any) -> None:
    """Copy the task's arrays before changing them, as task.weights.copy()."""
    rounds = model.fit_rounds(given := X.copy(), Y)
    for _ in rounds:
        assert np.ptp(model._task.weights) < 1e-12, "A round changed task.weights."
    assert_array_equal(given, X)


def stages_agree_with_the_whole(model: Any) -> None:
    """`decide` and `probabilities` must return new arrays, and keep the order of the scores."""
    model.fit(X, Y)
    methods = [m for m in ("predict", "predict_proba", "decision_function") if hasattr(model, m)]
    for method in methods:
        stages = list(getattr(model, f"staged_{method}")(X))
        assert len(stages) == len(model.history_), f"staged_{method} skips rounds."
        assert_allclose(stages[0], next(getattr(model, f"staged_{method}")(X)))
        assert_allclose(stages[-1], getattr(model, method)(X), atol=1e-5)
    if "predict_proba" not in methods:
        return
    for labels, p in zip(model.staged_predict(X), model.staged_predict_proba(X), strict=True):
        assert_array_equal(labels, p.argmax(axis=1))
        assert_allclose(p.sum(axis=1), 1)


def a_prediction_ignores_the_other_rows(model: Any) -> None:
    """A member's `add_to` must treat each row on its own."""
    together = _scores(model.fit(X, Y), X[::-10])[::-1]
    assert_allclose(together, [_scores(model, [row])[0] for row in X[9::10]], atol=1e-5)


def a_flawless_learner_gets_a_finite_vote(model: Any) -> None:
    """Put a floor under the error before taking its logarithm, or end with Round(last=...)."""
    model.fit(np.repeat([[0], [1]], 30, axis=0), np.repeat([0, 1], 30))
    assert np.isfinite(model.estimator_weights_).all(), "A vote is not finite."
    assert np.isfinite(_scores(model, [[0], [1]])).all(), "A probability is not finite."
    assert_array_equal(model.predict([[0], [1]]), [0, 1])


def labels_may_be_text(model: Any) -> None:
    """Use task.y, which counts classes from 0, and not the labels themselves."""
    names = np.array(["a", "b", "c"])
    assert_array_equal(clone(model).fit(X, names[Y]).predict(X), names[model.fit(X, Y).predict(X)])


def values_may_be_missing(model: Any) -> None:
    """Read the rows through task.learner, which handles NaN."""
    gappy = np.where(np.arange(X.size).reshape(X.shape) % 11, X, np.nan)
    assert np.isfinite(_scores(model.fit(gappy, Y), gappy)).all(), "A probability is NaN."


def rows_have_weights(model: Any) -> None:
    """Start from task.weights, or multiply each row's statistics by it."""
    rows, y = np.repeat([[0.0], [1.0]], 100, axis=0), np.tile([0, 1], 100)
    for favoured in (0, 1):
        weights = np.where(y == (rows[:, 0] + favoured) % 2, 9, 1)
        assert_array_equal(
            model.fit(rows, y, weights).predict([[0], [1]]), [favoured, 1 - favoured]
        )


def a_pickled_fit_goes_on(model: Any) -> None:
    """Keep all that rounds change in the state, with no lambda or local class in it or a member."""
    expected = _scores(clone(model).fit(X, Y), X)
    next(rounds := model.fit_rounds(X, Y))
    loaded = pickle.loads(pickle.dumps(model))
    rounds.close()
    list(loaded.fit_rounds(X, Y, resume=True))
    assert_array_equal(_scores(loaded, X), expected)


def any_doubts_are_by_row(model: Any) -> None:
    """`label_doubt_` is optional. If you set it, give a finite number for each training row."""
    doubt = getattr(model.fit(X, Y), "label_doubt_", np.zeros(len(Y)))
    assert np.shape(doubt) == Y.shape, f"label_doubt_ has shape {np.shape(doubt)}."
    assert np.isfinite(doubt).all(), "A doubt is not finite."


CHECKS: list[Callable[[Any], None]] = [
    it_learns,
    parameters_are_only_stored,
    a_seed_fixes_the_model,
    a_refit_starts_afresh,
    inputs_are_left_alone,
    stages_agree_with_the_whole,
    a_prediction_ignores_the_other_rows,
    a_flawless_learner_gets_a_finite_vote,
    labels_may_be_text,
    values_may_be_missing,
    rows_have_weights,
    a_pickled_fit_goes_on,
    any_doubts_are_by_row,
]


def under_test(booster_id: str) -> Any:
    model = plugins.build(booster_id, {})
    small = {"n_estimators": min(model.n_estimators, 3 if model.streams else 20), "search": False}
    small |= {"random_state": 0, "n_jobs": 1, "device": "cpu"}
    return model.set_params(**{name: small[name] for name in small.keys() & model.get_params()})


def check_booster(booster_id: str) -> None:
    try:
        model = under_test(booster_id)
    except TypeError as error:
        raise UserError(f"{booster_id} must work with no arguments: {error}") from None
    if reason := plugins.lacking(model) or model.decline(Problem(len(X), X.shape[1], 2)):
        raise UserError(f"{booster_id} cannot be checked on a small table: {reason}.")
    failed = 0
    for check in CHECKS:
        name = check.__name__.replace("_", " ")
        try:
            check(clone(model))
            console.print(f"ok      {name}")
        except Exception as error:
            if "declines this data" in str(error):
                console.print(f"skipped {name}: {error}")
                continue
            failed += 1
            console.print(f"FAILED  {name}\n        {_describe(error)}\n        {getdoc(check)}")
    if failed:
        raise UserError(f"{booster_id} fails {failed} of {len(CHECKS)} checks.")
    console.print(f"{booster_id} keeps the contract.")


def _describe(error: Exception) -> str:
    said = "; ".join(filter(None, map(str.strip, str(error).strip().splitlines()[:3])))
    if isinstance(error, AssertionError):
        return said
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((f for f in reversed(frames) if plugins.FOLDER in f.filename), frames[-1])
    return f"{type(error).__name__} at {frame.filename}:{frame.lineno}: {said}"
