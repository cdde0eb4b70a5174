"""Compiled steps from distances to a predicted style, and from predictions to counts."""

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.compiled import helper, kernel
from stylegrid.classifiers.folded_data import TIE


@helper
def vote(nearest: Floats, votes: Floats) -> int:
    """Count each style's votes, and give the first with the most.

    `nearest` has the k least distances to each style, and last to any. Segments as near as the k-th
    all count, style by style in order of name, until there are k: so the order of the files does
    not matter.
    """
    seats = nearest.shape[1]
    while nearest[-1, seats - 1] == np.inf and seats > 1:
        seats -= 1
    last, best = nearest[-1, seats - 1], 0
    for style in range(len(votes)):
        votes[style] = 0
        for distance in nearest[style]:
            votes[style] += distance < last - TIE
            seats -= distance < last - TIE
    for style in range(len(votes)):
        for distance in nearest[style]:
            if seats and last - TIE <= distance <= last + TIE:
                votes[style] += 1
                seats -= 1
        best = style if votes[style] > votes[best] else best
    return best


def count_by_style(predictions: Ints, sizes: Ints, styles: int) -> Ints:
    """Models by styles by runs, where each run is the next `sizes[i]` predictions."""
    counts = np.zeros((len(predictions), styles, len(sizes)), np.int64)
    if predictions.shape[1] != sizes.sum() or not _count(predictions, sizes, counts):
        raise ValueError("the classifier did not predict one known style per segment")
    return counts


@kernel
def _count(predictions: Ints, sizes: Ints, counts: Ints) -> bool:
    for model in range(len(predictions)):
        first = 0
        for run in range(len(sizes)):
            for row in range(first, first + sizes[run]):
                if not 0 <= predictions[model, row] < counts.shape[1]:
                    return False
                counts[model, predictions[model, row], run] += 1
            first += sizes[run]
    return True
