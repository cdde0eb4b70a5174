"""The four scores, from counts: arrays of experiments by predicted styles by tests.

Sums run in a fixed order, so an experiment's score is the same to the last bit in any batch. What
was not tested is NaN.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.experiment.cross_validation import Folds


def correct(folds: Folds, counts: Ints) -> Ints:
    """Each test's number of correct segments."""
    places = folds.file_styles[folds.test_files] * counts.shape[2] + np.arange(counts.shape[2])
    found: Ints = counts.reshape(len(counts), -1).take(places, axis=1)
    return found


def covers_every_style(folds: Folds, counts: Ints) -> Bools:
    """Whether each experiment tested every style. If not, its scores compare with no other's."""
    tested = _sums(counts.sum(axis=1), folds.file_styles[folds.test_files], len(folds.styles))
    return np.asarray(tested.all(axis=1))


def fold_accuracies(folds: Folds, counts: Ints) -> Floats:
    """Correct / tested segments, as experiments by folds."""
    by_fold = (folds.test_folds, len(folds.held_out))
    return _ratio(_sums(correct(folds, counts), *by_fold), _sums(counts.sum(axis=1), *by_fold))


def file_shares(folds: Folds, counts: Ints) -> Floats:
    """Each file's share of correct segments, as experiments by files."""
    shares = _ratio(correct(folds, counts), counts.sum(axis=1))
    return _means(shares, folds.test_files, len(folds.labels))


def file_votes(folds: Folds, counts: Ints) -> Floats:
    """How often most of each file's segments got its own style, as experiments by files."""
    own, styles = correct(folds, counts), folds.file_styles[folds.test_files]
    right, tested = own > 0, own > 0
    for style, given in enumerate(counts.transpose(1, 0, 2)):
        # A tie goes to the first style.
        right &= own >= given + (style < styles)
        tested |= given > 0
    return _means(np.where(tested, right, np.nan), folds.test_files, len(folds.labels))


def balanced(folds: Folds, by_file: Floats) -> Floats:
    """The mean over styles of the mean over their files."""
    return _overall(_means(by_file, folds.file_styles, len(folds.styles)))


def accuracy(folds: Folds, counts: Ints) -> Floats:
    """The paper's success rate."""
    return _overall(fold_accuracies(folds, counts))


def balanced_accuracy(folds: Folds, counts: Ints) -> Floats:
    return balanced(folds, file_shares(folds, counts))


def melody_accuracy(folds: Folds, counts: Ints) -> Floats:
    return balanced(folds, file_votes(folds, counts))


def confusion(folds: Folds, counts: Ints) -> Floats:
    """One experiment's shares by true and predicted style, each file weighing the same.

    The mean of the diagonal is the balanced accuracy.
    """
    sizes = counts[0].sum(axis=0)
    times = np.bincount(folds.test_files, sizes > 0)[folds.test_files]
    matrix = np.zeros((len(folds.styles),) * 2)
    shares = counts[0] / np.maximum(sizes * times, 1)
    np.add.at(matrix, folds.file_styles[folds.test_files], shares.T)
    normalised: Floats = matrix / matrix.sum(axis=1, keepdims=True)
    return normalised


def baseline_counts(folds: Folds, sizes: Ints) -> Ints:
    """The counts of always answering the commonest training style, at each point.

    `sizes` has the number of segments, as points by files.
    """
    fold_of, files = folds.test_folds, folds.test_files
    styles, fold_count = len(folds.styles), len(folds.held_out)
    apart = folds.withheld
    cells = apart.test_folds * styles + folds.file_styles[apart.test_files]
    held_out = _sums(sizes[:, apart.test_files], cells, fold_count * styles)
    overall = _sums(sizes, folds.file_styles, styles)
    training = overall[:, None] - held_out.reshape(len(sizes), fold_count, styles)
    predicted = training.argmax(axis=2)[:, None, fold_of] == np.arange(styles)[:, None]
    counts: Ints = predicted * (sizes[:, files] * (training.sum(axis=2) > 0)[:, fold_of])[:, None]
    return counts


def _sums(values: NDArray[Any], groups: Ints, group_count: int) -> Floats:
    bins = (np.arange(len(values))[:, None] * group_count + groups).ravel()
    sums = np.bincount(bins, values.ravel(), len(values) * group_count)
    return np.asarray(sums, np.float64).reshape(len(values), group_count)


def _ratio(part: NDArray[Any], whole: NDArray[Any]) -> Floats:
    ratio: Floats = part / np.where(whole > 0, whole, np.nan)
    return ratio


def _means(values: Floats, groups: Ints, group_count: int) -> Floats:
    # Usually the same files are missing from every row, and one row then counts them.
    known = ~np.isnan(values)
    if (known == known[:1]).all():
        known = known[:1]
    total = _sums(np.where(known, values, 0), groups, group_count)
    return _ratio(total, _sums(known, groups, group_count))


def _overall(values: Floats) -> Floats:
    return _means(values, np.zeros(values.shape[1], np.int64), 1)[:, 0]
