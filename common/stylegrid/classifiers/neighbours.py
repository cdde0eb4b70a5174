"""Nearest-neighbour classifiers."""

from dataclasses import dataclass

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers import _kdtree
from stylegrid.classifiers.folded_data import FoldedData


def predict(data: FoldedData) -> Ints:
    return _kdtree.winners(data, data.moments.scale, 1)


def predict_raw(data: FoldedData) -> Ints:
    """The same without standardising: pulses, semitones and counts weigh alike."""
    return _kdtree.winners(data, np.ones_like(data.moments.scale), 1)


def scores(data: FoldedData) -> Floats:
    """Minus the squared distance to each style's nearest training segment."""
    return _kdtree.closeness(data, data.moments.scale)


def raw_scores(data: FoldedData) -> Floats:
    return _kdtree.closeness(data, np.ones_like(data.moments.scale))


@dataclass(frozen=True)
class Neighbours:
    """Each style's score is its votes among the `k` nearest training segments."""

    k: int = 5

    def __post_init__(self) -> None:
        if type(self.k) is not int or not 1 <= self.k <= 1000:
            raise ValueError(f"k must be a whole number from 1 to 1000, not {self.k}")

    def winners(self, data: FoldedData) -> Ints:
        return _kdtree.winners(data, data.moments.scale, self.k)

    def __call__(self, data: FoldedData) -> Floats:
        trained = (data.moments.count > 0).repeat(np.diff(data.fold_offsets), axis=0)
        return np.where(trained, _kdtree.votes(data, data.moments.scale, self.k), -np.inf)
