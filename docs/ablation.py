"""Write results/ablation.csv: the noise-aware booster with one part changed at a time.

It fits some of the arena's training rows, and scores others by their true labels.
"""

from itertools import product
from pathlib import Path

import pandas as pd

from boostbench.cell.predicting import probabilities
from boostbench.data.loading import load
from boostbench.data.noise import Noise
from boostbench.planning.config import Params
from boostbench.results.metrics import METRICS
from boostbench.results.predictions import Predictions
from boostbench.validation import read_yaml
from boostzoo import NoiseAwareBoost
from boostzoo.boosters.noise_aware.booster import EXPERTS
from boostzoo.data.folds import Splitter

MOST_FITTED = 1500
VARIANTS = {
    "As it is": {},
    "Oblique trees alone": {"experts": ["oblique"]},
    **{f"No {name} expert": {"experts": [e for e in EXPERTS if e != name]} for name in EXPERTS},
    "Every label trusted in training": {"caution": 0},
}

arena, scores = read_yaml(Params, Path("params.yaml")).profiles["arena"], []
for name, noise in product([own.path for own in arena.datasets], [Noise(), Noise(rate=0.2)]):
    if (data := load(name)).votes is not None:
        continue
    rows, _ = arena.split.rows(data, seed=0)
    share = max(0.35, 1 - MOST_FITTED / len(rows))
    is_scored = Splitter(data.X[rows], data.y[rows]).hold_out(share, seed=1)
    fitted, scored = rows[~is_scored], rows[is_scored]
    y, _ = noise.apply(data, fitted, seed=1)
    for variant, params in VARIANTS.items():
        model = NoiseAwareBoost(random_state=0, n_jobs=1, **params).fit(data.rows(fitted), y)
        p = probabilities(model, data.rows(scored), len(data.classes))
        said = Predictions(scored, data.y[scored], p.argmax(axis=1), p)
        losses = {m: METRICS[m].loss(METRICS[m].score(said)) for m in ("error", "log-loss")}
        scores.append({"dataset": name, "condition": noise.name, "variant": variant} | losses)
path = Path(__file__).with_name("results") / "ablation.csv"
pd.DataFrame(scores).to_csv(path, index=False, float_format="%.6g")
