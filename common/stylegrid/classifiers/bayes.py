"""The paper's Bayesian classifier, with a normal per descriptor, and one with full covariance."""

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.compiled import kernel
from stylegrid.classifiers.decision import winner
from stylegrid.classifiers.folded_data import FoldedData

VARIANCE_FLOOR = 0.01
"""Added to standardised variances, so a descriptor that is constant in a style cannot decide."""


def predict(data: FoldedData) -> Ints:
    return _measure(data, keeps_distances=False)[0]


def scores(data: FoldedData) -> Floats:
    """Minus the squared Mahalanobis distance to each style."""
    return -_measure(data, keeps_distances=True)[1].transpose(1, 0, 2)


def full_scores(data: FoldedData) -> Floats:
    """Twice the log posterior, up to a constant, with each style's covariance and prior."""
    from scipy.linalg.lapack import dtrtrs

    moments, ends = data.moments, data.descriptor_counts - 1
    scores = np.full((len(ends), len(data.tested), data.style_count), -np.inf)
    floor = VARIANCE_FLOOR * np.eye(data.values.shape[1])
    for style in range(data.style_count):
        own = data.file_styles == style
        values, trains = data.values[own.repeat(data.sizes)], ~data.held_out[:, own]
        sizes, counts = data.sizes[own], moments.count[:, style]
        for fold in np.flatnonzero(counts * np.diff(data.fold_offsets)).tolist():
            mean, scale = moments.mean[fold, style], moments.scale[fold]
            centred = values.compress(trains[fold].repeat(sizes), axis=0)
            centred -= mean
            covariance = centred.T @ centred * np.outer(scale, scale / counts[fold]) + floor
            # The factor of a nested model's covariance is a corner of this one, so one serves all.
            root = np.linalg.cholesky(covariance)
            rows = slice(*data.fold_offsets[fold : fold + 2])
            gaps = (data.values[data.tested[rows]] - mean) * scale
            terms = dtrtrs(root, gaps.T, lower=True)[0] ** 2 + 2 * np.log(root.diagonal())[:, None]
            prior = 2 * np.log(counts[fold] / moments.count[fold].sum())
            scores[:, rows, style] = prior - terms.cumsum(axis=0)[ends]
    return scores


def _measure(data: FoldedData, keeps_distances: bool) -> tuple[Ints, Floats]:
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
