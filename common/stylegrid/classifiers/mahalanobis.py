"""The kernel of `bayes`, apart from it so that naming a classifier does not import Numba."""

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.compiled import kernel
from stylegrid.classifiers.decision import winner
from stylegrid.classifiers.folded_data import FoldedData

VARIANCE_FLOOR = 0.01
"""Added to standardised variances, so a descriptor that is constant in a style cannot decide."""


def measure(data: FoldedData, keeps_distances: bool) -> tuple[Ints, Floats]:
    moments, counts = data.moments, data.descriptor_counts
    squared_scale = moments.scale[:, None] ** 2
    weight = squared_scale / (moments.variance * squared_scale + VARIANCE_FLOOR)
    styles = moments.mean.copy(), weight, np.where(moments.count > 0, 0, np.inf)
    distances = np.empty(
        (len(data.tested) if keeps_distances else 1, len(counts), data.style_count)
    )
    predictions = data.blank_predictions()
    _classify(data.values, data.tested, data.fold_offsets, counts, *styles, distances, predictions)
    return predictions, distances


@kernel
def _classify(
    values: Floats,
    tested: Ints,
    fold_offsets: Ints,
    descriptor_counts: Ints,
    mean: Floats,
    weight: Floats,
    start: Floats,
    by_test: Floats,
    predictions: Ints,
) -> None:
    for fold in range(len(start)):
        for test in range(fold_offsets[fold], fold_offsets[fold + 1]):
            segment, distances = values[tested[test]], by_test[test if len(by_test) > 1 else 0]
            for style in range(start.shape[1]):
                style_mean, style_weight = mean[fold, style], weight[fold, style]
                total, first = start[fold, style], np.uint64(0)
                for model in range(len(descriptor_counts)):
                    stop = np.uint64(descriptor_counts[model])
                    for j in range(first, stop):
                        gap = segment[j] - style_mean[j]
                        total += gap * gap * style_weight[j]
                    distances[model, style], first = total, stop
            for model in range(len(descriptor_counts)):
                predictions[model, test] = winner(distances[model])
