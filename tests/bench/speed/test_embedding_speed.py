"""What the benchmark of embedding reports."""

import numpy as np

from boostbench.data.dataset import Dataset
from boostbench.speed import embedding
from boostzoo import Backbone


def test_both_ways_of_embedding_are_scored_on_the_test_images(offline_hub, monkeypatch):
    y = np.arange(60) % 2
    X = np.random.default_rng(0).integers(64, size=(60, 3, 8, 8)) + 190 * y.reshape(-1, 1, 1, 1)
    y[-2:] = 1 - y[-2:]
    monkeypatch.setattr(embedding, "load", lambda _: Dataset.of(X.astype(np.uint8), y, 40))
    row = embedding.compare("shades", Backbone.open(offline_hub(), 32), "cpu")
    shown = [row[key] for key in ("Images", "Error, %", "Plain loop's", "Same class, %")]
    assert shown == ["20", "10.00", "10.00", "100.00"]
