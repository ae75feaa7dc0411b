"""Generated problems. Each returns all rows, their labels, and how many of them train."""

import numpy as np
from sklearn.datasets import make_classification

Problem = tuple[np.ndarray, np.ndarray, int]


def hypercube(number: int, test: int = 2000, **sizes: int | list[int]) -> Problem:
    """Gaussian clusters at the corners of a hypercube, as in Madelon. A list is a range to draw."""
    random = np.random.RandomState(number)  # its stream is fixed across numpy's releases
    n = {
        name: size if isinstance(size, int) else int(random.randint(size[0], size[1] + 1))
        for name, size in sorted(sizes.items())
    }
    # Every cluster needs a corner of its own.
    informative = max(n["informative"], (n["classes"] * n["clusters"] - 1).bit_length())
    X, y = make_classification(
        n["train"] + test,
        n_features=informative + n["redundant"] + n["repeated"] + n["useless"],
        n_informative=informative,
        n_redundant=n["redundant"],
        n_repeated=n["repeated"],
        n_classes=n["classes"],
        n_clusters_per_class=n["clusters"],
        flip_y=0,
        random_state=random,
    )
    # Rounding hides the last bits, which differ between processors and would change the hash.
    return X.astype(np.float32), y, n["train"]


def long_servedio(number: int, train: int, test: int) -> Problem:
    """The majority of the 21 features is the label, but barely so in three rows of four."""
    random, n = np.random.RandomState(number), train + test
    y = random.choice([-1, 1], n)
    kind = random.choice(["large margin", "puller", "penaliser"], n, p=[0.25, 0.25, 0.5])
    agrees = np.hstack(
        [random.rand(n, 11).argsort(axis=1) < 5, random.rand(n, 10).argsort(axis=1) < 6]
    )
    agrees[kind == "large margin"] = True
    agrees[kind == "puller"] = np.arange(21) < 11
    return (np.where(agrees, 1, -1) * y[:, None]).astype(np.float32), y, train
