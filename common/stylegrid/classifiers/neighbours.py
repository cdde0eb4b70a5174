"""Nearest-neighbour classifiers. Their search, and Numba, are imported only when they run."""

from dataclasses import dataclass

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.examples import AllFoldsAtOnce
from stylegrid.classifiers.folded_data import FoldedData
lazy from stylegrid.classifiers import _kdtree


class Nearest(AllFoldsAtOnce):
    """A style's score is minus the squared distance to its nearest training segment."""

    about = "the nearest-neighbour rule, which takes the style of the most similar known segment"
    cost = 1
    memory = (2.2, 0)

    def predict_folds(self, data: FoldedData) -> Ints:
        return _kdtree.winners(data, self._scales(data), 1)

    def score_folds(self, data: FoldedData) -> Floats:
        return _kdtree.closeness(data, self._scales(data))

    def _scales(self, data: FoldedData) -> Floats:
        return data.moments.scale


class NearestRaw(Nearest):
    """Pulses, semitones and counts weigh alike."""

    about = "the nearest-neighbour rule on descriptors that are not standardised"

    def _scales(self, data: FoldedData) -> Floats:
        return np.ones_like(data.moments.scale)


@dataclass(frozen=True)
class Neighbours(AllFoldsAtOnce):
    """A style's score is its votes among the `k` nearest training segments."""

    about = "a vote of the most similar known segments"
    memory = Nearest.memory

    k: int = 5

    def __post_init__(self) -> None:
        if type(self.k) is not int or not 1 <= self.k <= 1000:
            raise ValueError(f"k must be a whole number from 1 to 1000, not {self.k}")

    @property
    def cost(self) -> float:  # type: ignore[override]
        return 1 + self.k / 5

    def predict_folds(self, data: FoldedData) -> Ints:
        return _kdtree.winners(data, data.moments.scale, self.k)

    def score_folds(self, data: FoldedData) -> Floats:
        trained = (data.moments.count > 0).repeat(np.diff(data.fold_offsets), axis=0)
        return np.where(trained, _kdtree.votes(data, data.moments.scale, self.k), -np.inf)
