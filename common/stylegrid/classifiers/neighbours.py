"""Nearest-neighbour classifiers."""

from collections.abc import Callable

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers._kdtree import nearest_styles
from stylegrid.classifiers.distances import nearest_distances
from stylegrid.classifiers.folded_data import TIE, FoldedData


def predict(data: FoldedData) -> Ints:
    """The search stops as soon as the winner is certain, so it gives no distances."""
    return nearest_styles(data, data.moments.scale)


def predict_raw(data: FoldedData) -> Ints:
    """The same without standardising: pulses, semitones and counts weigh alike."""
    return nearest_styles(data, np.ones_like(data.moments.scale))


def scores(data: FoldedData) -> Floats:
    """Minus the squared distance to each style's nearest training segment."""
    return _closeness(data, data.moments.scale)


def raw_scores(data: FoldedData) -> Floats:
    return _closeness(data, np.ones_like(data.moments.scale))


def _closeness(data: FoldedData, scales: Floats) -> Floats:
    folds = nearest_distances(data, scales, 1, of_each_style=True)
    return -np.concatenate([distances[..., 0] for _, distances in folds], axis=1)


def with_neighbours(k: int = 5) -> Callable[[FoldedData], Floats]:
    """Each style's score is its votes among the `k` nearest training segments.

    Segments as near as the k-th all count, style by style in order of name, until there are `k`:
    so the order of the files does not matter, and `k=1` is `nn`.
    """
    if type(k) is not int or not 1 <= k <= 1000:
        raise ValueError(f"k must be a whole number from 1 to 1000, not {k}")

    def votes(data: FoldedData) -> Floats:
        scores = []
        for fold, distances in nearest_distances(data, data.moments.scale, k):
            counts = data.moments.count[fold]
            voters = min(k, counts.sum())
            last = np.sort(distances.reshape(*distances.shape[:2], -1))[..., voters - 1, None, None]
            nearer = (distances < last - TIE).sum(axis=-1)
            tied = (distances <= last + TIE).sum(axis=-1) - nearer
            seats = voters - nearer.sum(axis=-1, keepdims=True) - (tied.cumsum(axis=-1) - tied)
            scores.append(np.where(counts > 0, nearer + seats.clip(0, tied), -np.inf))
        return np.concatenate(scores, axis=1)

    return votes
