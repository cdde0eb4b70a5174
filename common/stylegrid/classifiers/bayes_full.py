"""A Bayesian classifier with each style's full covariance and prior."""

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.classifiers.compiled import kernel
from stylegrid.classifiers.examples import AllFoldsAtOnce
from stylegrid.classifiers.folded_data import FoldedData
from stylegrid.classifiers.mahalanobis import VARIANCE_FLOOR

_VALUES_AT_ONCE = 1_000_000
_TESTS_AT_ONCE = 32


class FullBayes(AllFoldsAtOnce):
    """A style's score is twice its log posterior, up to a constant."""

    about = "a Bayes rule that also allows for descriptors varying together"
    cost = 0.5

    def score_folds(self, data: FoldedData) -> Floats:
        return _scores(data)


def _scores(data: FoldedData) -> Floats:
    moments, counts, columns = data.moments, data.descriptor_counts, data.values.shape[1]
    found = np.empty((data.style_count, len(counts), len(data.tested)))
    with np.errstate(divide="ignore"):
        priors = 2 * np.log(moments.count / moments.count.sum(axis=1, keepdims=True))
    step = 1 + _VALUES_AT_ONCE // (data.style_count * columns**2)
    for first in range(0, len(data.held_out), step):
        folds = slice(first, first + step)
        means, scales = np.ascontiguousarray(moments.mean[folds]), moments.scale[folds]
        # The factor of a nested model's covariance is a corner of this one, so one serves all.
        roots = np.asarray(np.linalg.cholesky(_covariances(data, folds, means)), np.float64)
        log_determinants = 2 * np.log(roots.diagonal(0, 2, 3)).cumsum(axis=2)
        tests = data.values, data.tested, data.fold_offsets[first:], counts
        fits = means, scales, roots, priors[folds, :, None] - log_determinants
        _score(*tests, *fits, np.zeros((columns + 1, _TESTS_AT_ONCE)), found)
    return found.transpose(1, 2, 0)


def _covariances(data: FoldedData, folds: slice, means: Floats) -> Floats:
    """Of the standardised training segments, by fold and style. Only the lower half is right."""
    scale, columns = data.moments.scale[folds, None], means.shape[2]
    sums, scratch = np.zeros((*means.shape, columns)), np.empty((columns + 2, columns))
    files = data.values, data.offsets, data.file_styles
    _merge_scatter(*files, np.ascontiguousarray(data.held_out[folds]), means, scratch, sums)
    sums *= scale[..., None] * scale[..., None, :]
    sums /= np.maximum(data.moments.count[folds], 1)[..., None, None]
    return sums + VARIANCE_FLOOR * np.eye(columns)


@kernel
def _merge_scatter(
    values: Floats, offsets: Ints, file_styles: Ints, held_out: Bools, means: Floats,
    scratch: Floats, sums: Floats,
) -> None:  # fmt: skip
    """Sum each file's products of deviations once, and add them to each fold that it trains."""
    columns = values.shape[1]
    own, centre, gaps = scratch[:columns], scratch[-2], scratch[-1]
    for file in range(len(file_styles)):
        rows, style = values[offsets[file] : offsets[file + 1]], file_styles[file]
        scratch[:] = 0
        for row in range(len(rows)):
            for j in range(columns):
                centre[j] += rows[row, j] / len(rows)
        for row in range(len(rows)):
            for i in range(columns):
                gap = gaps[i] = rows[row, i] - centre[i]
                for j in range(i + 1):
                    own[i, j] += gap * gaps[j]
        for fold in range(len(held_out)):
            if len(rows) and not held_out[fold, file]:
                for i in range(columns):
                    gap = gaps[i] = centre[i] - means[fold, style, i]
                    for j in range(i + 1):
                        sums[fold, style, i, j] += own[i, j] + len(rows) * gap * gaps[j]


@kernel
def _score(
    values: Floats, tested: Ints, fold_offsets: Ints, counts: Ints, means: Floats, scales: Floats,
    roots: Floats, constants: Floats, scratch: Floats, found: Floats,
) -> None:  # fmt: skip
    """Forward substitution, with several tests side by side so that it vectorises."""
    total = scratch[-1]
    for fold in range(len(roots)):
        for first in range(fold_offsets[fold], fold_offsets[fold + 1], len(total)):
            rows = tested[first : min(first + len(total), fold_offsets[fold + 1])]
            for style in range(len(found)):
                root, mean, model = roots[fold, style], means[fold, style], 0
                total[:] = 0
                for i in range(len(root)):
                    gaps = scratch[i]
                    for at in range(len(rows)):
                        gaps[at] = (values[np.uint64(rows[at]), i] - mean[i]) * scales[fold, i]
                    for j in range(i):
                        weight, earlier = root[i, j], scratch[j]
                        for at in range(len(total)):
                            gaps[at] -= weight * earlier[at]
                    for at in range(len(total)):
                        gaps[at] = gaps[at] / root[i, i] if at < len(rows) else 0
                        total[at] += gaps[at] * gaps[at]
                    while model < len(counts) and counts[model] == i + 1:
                        for at in range(len(rows)):
                            found[style, model, first + at] = constants[fold, style, i] - total[at]
                        model += 1
