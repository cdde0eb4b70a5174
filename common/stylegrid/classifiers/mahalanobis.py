"""The kernel of `bayes`, apart from it so that naming a classifier does not import Numba."""

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.compiled import kernel
from stylegrid.classifiers.folded_data import TIE, FoldedData

VARIANCE_FLOOR = 0.01
"""Added to standardised variances, so a descriptor that is constant in a style cannot decide."""
_TESTS_AT_ONCE = 32


def measure(data: FoldedData, keeps_distances: bool) -> tuple[Ints, Floats]:
    moments, counts = data.moments, data.descriptor_counts
    squared_scale = moments.scale[:, None] ** 2
    weight = squared_scale / (moments.variance * squared_scale + VARIANCE_FLOOR)
    styles = moments.mean.copy(), weight, np.where(moments.count > 0, 0, np.inf)
    predictions = data.blank_predictions()
    kept = len(data.tested) * keeps_distances + _TESTS_AT_ONCE
    distances = np.empty((len(counts), data.style_count, kept))
    tests = data.values, data.tested, data.fold_offsets, counts
    scratch = np.zeros((counts[-1] + 1, _TESTS_AT_ONCE))
    _classify(*tests, *styles, scratch, distances, predictions)
    return predictions, distances[..., :-_TESTS_AT_ONCE]


@kernel
def _classify(
    values: Floats, tested: Ints, fold_offsets: Ints, counts: Ints, mean: Floats, weight: Floats,
    start: Floats, scratch: Floats, distances: Floats, predictions: Ints,
) -> None:  # fmt: skip
    """With several tests side by side, so that it vectorises."""
    total, styles = scratch[-1], start.shape[1]
    for fold in range(len(start)):
        for first in range(fold_offsets[fold], fold_offsets[fold + 1], len(total)):
            rows = tested[first : min(first + len(total), fold_offsets[fold + 1])]
            here = first * (distances.shape[2] > len(total))
            for at in range(len(rows)):
                for j in range(values.shape[1]):
                    scratch[j, at] = values[np.uint64(rows[at]), j]
            for style in range(styles):
                total[:], j = start[fold, style], 0
                for model in range(len(counts)):
                    while j < counts[model]:
                        column, centre = scratch[j], mean[fold, style, j]
                        factor, j = weight[fold, style, j], j + 1
                        for at in range(len(total)):
                            total[at] += (column[at] - centre) * (column[at] - centre) * factor
                    own = distances[model, style, here:]
                    for at in range(len(total)):
                        own[at] = total[at]
            for model in range(len(counts)):
                total[:], winners = np.inf, predictions[model, first:]
                for style in range(styles):
                    own = distances[model, style, here:]
                    for at in range(len(total)):
                        total[at] = own[at] if own[at] < total[at] else total[at]
                # The first style that is within TIE of the nearest.
                for style in range(styles - 1, -1, -1):
                    own = distances[model, style, here:]
                    for at in range(len(rows)):
                        winners[at] = style if not own[at] > total[at] + TIE else winners[at]
