"""A noise-aware booster's verdict on all of a data set's labels."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from boostbench.cell.checks import Checks
from boostbench.data.dataset import UNCHECKED, Dataset
from boostbench.errors import UserError
from boostbench.planning import defaults, plugins
from boostzoo.noise.rate import Rate


@dataclass(frozen=True)
class Findings:
    """Classes count from 0, as in the data set."""

    booster: str
    doubt: np.ndarray
    likelier: np.ndarray
    checked: np.ndarray  # a mask
    sampled: bool  # whether checked rows stand for the others, so that the ranges are intervals
    rate: Rate
    by_class: dict[int, Rate]  # among the rows with each label
    matrix: np.ndarray  # by true class and label
    to_check: dict[int, float]  # rows, with their chances


def judge(data: Dataset, n_to_check: int) -> Findings:
    booster = defaults.noise_aware(data)
    rows, labels = np.arange(len(data.y)), data.given
    model = plugins.build(booster, defaults.params(booster, bool(data.backbone)))
    model.set_params(random_state=0)
    checks = Checks.of(data, rows)
    arguments = checks.arguments_for(model, labels)
    rounds = model.fit_rounds(data.rows(rows), labels, groups=data.groups, **arguments)
    try:
        deque(tqdm(rounds, "Judging the labels", unit=" rounds", leave=False), maxlen=0)
    except (ValueError, MemoryError) as error:
        raise UserError(f"The labels could not be judged: {error}") from None

    present, n_classes = model.classes_, len(data.classes)
    matrix = np.full((n_classes, n_classes), np.nan)
    matrix[np.ix_(present, present)] = model.noise_matrix_
    checked = np.zeros(len(rows), bool) if data.checked is None else data.checked != UNCHECKED
    by_class = zip(present.tolist(), model.noise_by_class_.tolist(), strict=True)
    chances = arguments.get("check_chances", {})
    return Findings(
        booster=booster,
        doubt=model.label_doubt_,
        likelier=model.likelier_label_,
        checked=checked,
        sampled=bool(checked.all()) or any(chance < 1 for chance in chances.values()),
        rate=Rate(model.noise_rate_, *model.noise_interval_),
        by_class={label: Rate(*rate) for label, rate in by_class},
        matrix=matrix,
        # Each round of checking has luck of its own.
        to_check={} if checked.all() else model.rows_to_check(n_to_check, int(checked.sum())),
    )
