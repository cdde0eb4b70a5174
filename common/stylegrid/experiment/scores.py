"""The four scores, from counts: arrays of experiments by predicted styles by tests.

Sums run in a fixed order, so an experiment's score is the same to the last bit in any batch. What
was not tested is NaN.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.experiment.study import Study


def correct(study: Study, counts: Ints) -> Ints:
    """Each test's number of correct segments."""
    places = study.file_styles[study.test_files] * counts.shape[2] + np.arange(counts.shape[2])
    found: Ints = counts.reshape(len(counts), -1).take(places, axis=1)
    return found


def covers_every_style(study: Study, counts: Ints) -> Bools:
    """Whether each experiment tested every style. If not, its scores compare with no other's."""
    tested = _sums(counts.sum(axis=1), study.file_styles[study.test_files], len(study.styles))
    return np.asarray(tested.all(axis=1))


def fold_accuracies(study: Study, counts: Ints) -> Floats:
    """Correct / tested segments, as experiments by folds."""
    folds = (study.test_folds, len(study.held_out))
    return _ratio(_sums(correct(study, counts), *folds), _sums(counts.sum(axis=1), *folds))


def file_shares(study: Study, counts: Ints) -> Floats:
    """Each file's share of correct segments, as experiments by files."""
    shares = _ratio(correct(study, counts), counts.sum(axis=1))
    return _means(shares, study.test_files, len(study.names))


def file_votes(study: Study, counts: Ints) -> Floats:
    """How often most of each file's segments got its own style, as experiments by files."""
    own, styles = correct(study, counts), study.file_styles[study.test_files]
    right, tested = own > 0, own > 0
    for style, given in enumerate(counts.transpose(1, 0, 2)):
        # A tie goes to the first style.
        right &= own >= given + (style < styles)
        tested |= given > 0
    return _means(np.where(tested, right, np.nan), study.test_files, len(study.names))


def balanced(study: Study, by_file: Floats) -> Floats:
    """The mean over styles of the mean over their files."""
    return _overall(_means(by_file, study.file_styles, len(study.styles)))


def accuracy(study: Study, counts: Ints) -> Floats:
    """The paper's success rate."""
    return _overall(fold_accuracies(study, counts))


def balanced_accuracy(study: Study, counts: Ints) -> Floats:
    return balanced(study, file_shares(study, counts))


def melody_accuracy(study: Study, counts: Ints) -> Floats:
    return balanced(study, file_votes(study, counts))


def baseline_counts(study: Study, sizes: Ints) -> Ints:
    """The counts of always answering the commonest training style, at each point.

    `sizes` has the number of segments, as points by files.
    """
    folds, files = study.test_folds, study.test_files
    styles, fold_count = len(study.styles), len(study.held_out)
    held_out = _sums(
        sizes[:, files], folds * styles + study.file_styles[files], fold_count * styles
    )
    overall = _sums(sizes, study.file_styles, styles)
    training = overall[:, None] - held_out.reshape(len(sizes), fold_count, styles)
    answered = training.argmax(axis=2)[:, None, folds] == np.arange(styles)[:, None]
    counts: Ints = answered * (sizes[:, files] * (training.sum(axis=2) > 0)[:, folds])[:, None]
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
