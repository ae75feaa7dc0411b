"""Stores of made-up results, in which it is known who is better."""

import zlib
from itertools import product

import numpy as np
from scipy.special import expit

from boostbench.data.catalogue import Shape
from boostbench.data.facts import Facts
from boostbench.data.noise import Noise
from boostbench.planning.cells import Cell
from boostbench.results.metrics import error_pct
from boostbench.results.predictions import Predictions
from boostbench.results.record import RECORD, Record
from boostbench.results.store import Environment, Result, Store
from boostbench.results.study import Study

PLACE = Environment(
    device="cpu", hardware="a CPU", threads=1, python="3", libraries={"numpy": "2"}, git_commit=None
)
CLEAN, NOISY = Noise(), Noise(rate=0.2)
ARENA = {  # how far each one's scores set the classes apart
    "noise-aware": 1.5,
    "samme": 1.1,
    "adaboost-mh": 1.15,
    "sm-boost": 1.2,
    "lightgbm": 1.42,
    "xgboost": 1.4,
    "catboost": 1.48,
    "lightgbm-default": 1.3,
    "xgboost-default": 1.28,
    "catboost-default": 1.38,
    "sklearn-hgb": 1.35,
    "lightgbm-cleanlab": 1.4,
    "linear": 1.0,
    "commonest-class": 0,
}


def stream(*names):
    return np.random.default_rng([zlib.crc32(repr(name).encode()) for name in names])


def cells_of(boosters, datasets=("table",), noises=(CLEAN,), seeds=1, **settings):
    plain = {"params": {}, "rounds": 20, "grid": {}, "selection": None, "fold": None}
    plain |= {"costs": None, "device": "cpu", "networks": False, "code": "", "libraries": {}}
    return [
        Cell(dataset=dataset, name=name, booster=name, noise=noise, seed=seed, **plain | settings)
        for dataset, noise, name, seed in product(datasets, noises, boosters, range(seeds))
    ]


def scored(skills, rows=1000, positives=0.4):
    """Two classes on fixed test rows. A booster's skill is a number, or a function of the cell."""

    def predict(cell):
        data, own = stream(cell.dataset), stream(cell.title)
        truth, luck = (data.random(rows) < positives).astype(int), data.normal(size=rows)
        skill = skills[cell.name](cell) if callable(skills[cell.name]) else skills[cell.name]
        skill *= data.uniform(0.7, 1.3) * (1 if cell.noise.clean else 0.85)
        skill *= 1 + 0.03 * stream(cell.dataset, cell.name).normal()
        seen = skill * (2 * truth - 1) + 0.95 * luck + 0.31 * own.normal(size=rows)
        p = expit(2 * skill * seen + np.log(positives / (1 - positives)))
        return Predictions(np.arange(rows), truth, (p > 0.5).astype(int), np.c_[1 - p, p])

    return predict


def store(folder, cells, predict, more=lambda cell: {}, facts=None, **record):
    """`more(cell)` gives further fields of its result, and further `curve`s."""
    cell_store, results = Store(folder / "cells"), []
    for cell in cells:
        predictions, rounds, fields = predict(cell), cell.recorded_rounds(), dict(more(cell))
        falling = 1 + 1 / np.array(rounds) - 1 / cell.rounds
        curve = {
            "round": rounds,
            "test_error_pct": np.minimum(error_pct(predictions) * falling, 100).tolist(),
            "fit_seconds": (stream(cell.name).uniform(0.1, 1) ** 2 * np.array(rounds)).tolist(),
        }
        curve |= {name: [value] * len(rounds) for name, value in fields.pop("curve", {}).items()}
        rate = 0.15 if cell.noise.nominal_rate is None else cell.noise.nominal_rate
        plain = {"params": {}, "selection": [], "selection_seconds": 0, "stop_reason": None}
        plain["environment"] = PLACE
        result = Result(
            key=cell.key("h"),
            cell=cell.model_dump(mode="json"),
            data_hash="h",
            finished=0,
            noise_rate=rate,
            curve=curve,
            **plain | fields,
        )
        cell_store.save(result, predictions.to_bytes())
        results.append((cell.name, f"{result.id}.json"))
    shape = Shape(train=5000, test=1000, features=10, classes=2)
    about = {"hash": "h", "credit": "Made up", "shape": shape, "classes": ["no", "yes"]}
    about = Facts(**about | {"warnings": []} | (facts or {}))
    everything = {cell.dataset: about for cell in cells}
    made = Record(profile="made-up", facts=everything, results=results, **record)
    (folder / "cells" / RECORD).write_text(made.model_dump_json())
    return Study.open(folder)


def doubts_and_grids(cell):
    own, fields = stream(cell.title), {}
    if cell.name in ("noise-aware", "lightgbm-cleanlab"):
        doubtful = [
            {"position": row, "label": "no", "likelier": "yes", "doubt": doubt, "changed": False}
            for row, doubt in enumerate([0.9, 0.4, 0.01, 0.0])
        ]
        fields["details"] = {"doubtful": doubtful, "noise_rate": cell.noise.rate}
        if not cell.noise.clean:
            precision = 0.7 if cell.name == "noise-aware" else 0.6
            fields["details"] |= {"doubt_precision": precision, "doubt_auroc": precision + 0.2}
    if cell.grid:
        depths = cell.grid["max_depth"]
        losses = [0.2 + 0.01 * abs(at - 1) + 0.003 * own.normal() for at in range(len(depths))]
        fields["selection"] = [
            {"params": {"max_depth": depth}, "loss": loss}
            for depth, loss in zip(depths, losses, strict=True)
        ]
        fields["params"] = {"max_depth": depths[np.argmin(losses)]}
        fields["curve"] = {"corrupted_weight_pct": own.uniform(20, 50)}
    return fields


def with_grids(cells):
    grid = {"grid": {"max_depth": [3, 6, 12, "auto"]}}
    tuned = ("samme", "adaboost-mh", "sm-boost")
    return [cell.model_copy(update=grid) if cell.name in tuned else cell for cell in cells]


def arena(folder, tables=20, rows=1000, **settings):
    noises = [CLEAN, NOISY, Noise(kind="lopsided"), Noise(kind="instance", rate=0.2)]
    cells = cells_of(ARENA, [f"table-{n}" for n in range(tables)], noises, **settings)
    cells += cells_of(ARENA, ["crowd-a", "crowd-b"], [Noise(kind="recorded")], **settings)
    return store(folder, with_grids(cells), scored(ARENA, rows), doubts_and_grids)


def one_table(folder, **record):
    cells = with_grids(cells_of(ARENA, ["churn"], [CLEAN, NOISY], seeds=3))
    return store(folder, cells, scored(ARENA), doubts_and_grids, **record)
