"""Data sets whose training rows were labelled by a crowd, and whose true labels are known too."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from boostbench.data.dataset import Dataset

NO_VOTE = -1


def music(files: list[Path]) -> Dataset:
    """The training songs, the test songs, and a row for each vote on a training song."""
    train, test, votes = map(pd.read_csv, files)
    votes = votes[["id", "class"]].copy()
    songs = pd.concat([train, test], ignore_index=True).set_index("id")
    data = Dataset.of(songs.drop(columns="class").to_numpy(float), songs["class"], len(train))
    votes["class"] = pd.Index(data.classes).get_indexer(votes["class"])
    votes["turn"] = votes.groupby("id").cumcount()
    by_song = votes.pivot(index="id", columns="turn", values="class").reindex(songs.index)
    return replace(data, votes=by_song.fillna(NO_VOTE).to_numpy(int))


def labelme(files: list[Path]) -> Dataset:
    """Features and true labels, each for training and testing; then a column for each worker."""
    X = np.concatenate([np.load(file) for file in files[:2]])
    y = np.concatenate([np.loadtxt(file, dtype=int) for file in files[2:4]])
    answers = np.loadtxt(files[4], dtype=int)
    votes = np.pad(answers, [(0, len(y) - len(answers)), (0, 0)], constant_values=NO_VOTE)
    return Dataset.of(X, y, len(answers), votes=votes)
