"""k nearest neighbours."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.decision import TIE
from stylegrid.classifiers.trial import Trial


def with_neighbours(k: int = 5) -> Callable[[Trial], Ints]:
    """The `k` nearest training segments vote, and the first style by name takes a tied vote.

    Segments as near as the k-th all count, style by style in order of name, until there are `k`:
    so the order of the files does not matter, and `k=1` is `nn`.
    """
    if type(k) is not int or not 1 <= k <= 1000:
        raise ValueError(f"k must be a whole number from 1 to 1000, not {k}")

    def classify(training: Floats, styles: Ints, testing: Floats) -> Ints:
        present, voters = np.unique(styles), min(k, len(training))
        trees = [cKDTree(training[styles == style], 32, balanced_tree=False) for style in present]
        ranks = range(1, voters + 1)
        distances = np.stack([tree.query(testing, ranks)[0] ** 2 for tree in trees], axis=1)
        last = np.sort(distances.reshape(len(testing), -1))[:, voters - 1, None, None]
        nearer = (distances < last - TIE).sum(axis=2)
        tied = (distances <= last + TIE).sum(axis=2) - nearer
        seats = voters - nearer.sum(axis=1, keepdims=True) - (tied.cumsum(axis=1) - tied)
        answers: Ints = present[(nearer + seats.clip(0, tied)).argmax(axis=1)]
        return answers

    return lambda trial: trial.answer_each(classify)
