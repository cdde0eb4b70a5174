"""Nearest-neighbour classifiers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers._kdtree import nearest_styles
from stylegrid.classifiers.folded_data import TIE, FoldedData


def predict(data: FoldedData) -> Ints:
    """The search stops as soon as the winner is certain, so it gives no distances."""
    return nearest_styles(data, data.moments.scale)


def predict_raw(data: FoldedData) -> Ints:
    """The same without standardising: pulses, semitones and counts weigh alike."""
    return nearest_styles(data, np.ones_like(data.moments.scale))


def scores(data: FoldedData) -> Floats:
    """Minus the squared distance to each style's nearest training segment."""
    return data.score_each(lambda x, y, tests: -_distances(x, y, tests, 1)[:, :, 0])


def raw_scores(data: FoldedData) -> Floats:
    raw = replace(data)
    vars(raw)["moments"] = data.moments._replace(scale=np.ones_like(data.moments.scale))
    return scores(raw)


def with_neighbours(k: int = 5) -> Callable[[FoldedData], Floats]:
    """Each style's score is its votes among the `k` nearest training segments.

    Segments as near as the k-th all count, style by style in order of name, until there are `k`:
    so the order of the files does not matter, and `k=1` is `nn`.
    """
    if type(k) is not int or not 1 <= k <= 1000:
        raise ValueError(f"k must be a whole number from 1 to 1000, not {k}")

    def votes(training: Floats, classes: Ints, testing: Floats) -> Floats:
        voters = min(k, len(training))
        distances = _distances(training, classes, testing, voters)
        last = np.sort(distances.reshape(len(testing), -1))[:, voters - 1, None, None]
        nearer = (distances < last - TIE).sum(axis=2)
        tied = (distances <= last + TIE).sum(axis=2) - nearer
        seats = voters - nearer.sum(axis=1, keepdims=True) - (tied.cumsum(axis=1) - tied)
        return np.asarray(nearer + seats.clip(0, tied), np.float64)

    return lambda data: data.score_each(votes)


def _distances(training: Floats, classes: Ints, testing: Floats, k: int) -> Floats:
    """Squared, as test rows by classes by their `k` nearest rows."""
    from scipy.spatial import cKDTree

    trees = [
        cKDTree(training[classes == one], 32, balanced_tree=False) for one in np.unique(classes)
    ]
    return np.stack([tree.query(testing, range(1, k + 1))[0] ** 2 for tree in trees], axis=1)
