"""Uncertainty from resampling a study's groups; a file with no copy or group is one alone.

All intervals are 95%, and scores are fractions. A *deviation* is how far a score moves in one
resample; arrays of them have the resamples on their last axis.
"""

import math
from statistics import NormalDist

import numpy as np

from stylegrid.arrays import Bools, Floats, Singles
from stylegrid.experiment import metrics
from stylegrid.experiment.study import Study

type Interval = tuple[float, float]

LEVEL = 0.95
RESAMPLES, FEWEST_RESAMPLES = 1000, 200
_MOST_WEIGHTS = 20_000_000

DEPENDENCE = 2
"""The factor on every resampled variance.

Cross-validation uses each pair of files twice, once with either in training. Resampling the
outcomes treats them as independent, and so can miss up to half the variance.
"""


_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)
_ROWS_AT_ONCE = 256


class Resamples:
    """Seeded draws of tested groups within each style. `weights` is resamples by files.

    A style with n groups gets n - 1 draws, which makes variances unbiased and leaves a group out.
    """

    def __init__(self, study: Study, most: int = RESAMPLES) -> None:
        self.study = study
        count = min(most, RESAMPLES, max(FEWEST_RESAMPLES, _MOST_WEIGHTS // len(study.names)))
        place = {name: index for index, name in enumerate(study.names)}
        self._groups = np.array([place[group] for group in study.groups])
        self._tested = study.held_out.sum(axis=0) > 0
        self._members = [
            np.flatnonzero(self._tested & (study.file_styles == style))
            for style in range(len(study.styles))
        ]
        random = np.random.default_rng(study.seed)
        draws = np.zeros((count, len(place)), np.float32)
        strata = [files[self._groups[files] == files] for files in self._members]
        if min(map(len, strata)) < 2:
            # Groups that span styles can leave one too few of its own to draw from.
            strata = [np.concatenate(strata)]
        for stratum in strata:
            if len(stratum):
                chances = np.full(len(stratum), 1 / len(stratum))
                draws[:, stratum] = random.multinomial(max(len(stratum) - 1, 1), chances, count)
        self.weights: Singles = draws[:, self._groups]
        self._shares = self.weights.copy()
        for files in self._members:
            own = self.weights[:, files]
            own[~own.any(axis=1)] = 1
            self._shares[:, files] = own / (own.sum(axis=1, keepdims=True) * len(self._members))
        self.size = self.size_of(self._tested)

    def size_of(self, known: Bools) -> float:
        """How many independent files, evenly spread over the styles, these files are worth."""
        squares = 0.0
        for files in self._members:
            sizes = np.bincount(self._groups[files[known[files]]])
            squares += (sizes**2).sum() / sizes.sum() ** 2 if sizes.any() else 1
        return len(self._members) ** 2 / float(squares)

    def balanced(self, by_file: Floats) -> Singles:
        """`metrics.balanced` of each row in each resample. A style with no outcome is at chance."""
        known = ~np.isnan(by_file)
        values = np.where(known, by_file, 0).astype(np.float32)
        resampled: Singles = values @ self._shares.T
        gapped = np.flatnonzero((known != self._tested).any(axis=1))
        if len(gapped):
            resampled[gapped] = 0
            for files in self._members:
                weights, gaps = self.weights[:, files].T, np.ix_(gapped, files)
                total = known[gaps].astype(np.float32) @ weights
                means = np.full_like(total, 1 / len(self._members))
                np.divide(values[gaps] @ weights, total, out=means, where=total > 0)
                resampled[gapped] += means / len(self._members)
        return resampled

    def left_out(self, by_file: Singles) -> Floats:
        """The balanced score of each resample's own row, on the files that it did not draw."""
        usable = (self.weights == 0) & ~np.isnan(by_file)
        means = np.full((len(self._members), len(by_file)), 1 / len(self._members))
        for mean, files in zip(means, self._members, strict=True):
            count = usable[:, files].sum(axis=1)
            total = by_file[:, files].sum(axis=1, where=usable[:, files], dtype=np.float64)
            np.divide(total, count, out=mean, where=count > 0)
        overall: Floats = means.mean(axis=0)
        return overall

    def balanced_interval(self, by_file: Floats, worth: float = 1) -> Interval:
        """For the balanced mean of one outcome per file, each `worth` so much of a free one."""
        score = float(metrics.balanced(self.study, by_file[None])[0])
        variance = float(self.balanced(by_file[None]).var())
        return interval(score, variance, worth * self.size_of(~np.isnan(by_file)))

    def accuracy_interval(self, correct: Floats, tested: Floats) -> Interval:
        """For the paper's success rate, from each test's correct and tested segments."""
        study, folds = self.study, []
        for fold in np.unique(study.test_folds[tested > 0]):
            own = study.test_folds == fold
            share = correct[own].sum() / tested[own].sum()
            # A single group cannot differ from its own share, so it is set against all the others.
            is_one_group = not np.ptp(self._groups[study.test_files[own]])
            usual = correct.sum() / tested.sum() if is_one_group else share
            surplus = (correct[own] - usual * tested[own]) / tested[own].sum()
            # A fold is often too small to be resampled alone, so its ratio is linearised.
            folds.append((share, self.weights[:, study.test_files[own]] @ surplus))
        shares, deviations = zip(*folds, strict=True)
        known = np.bincount(study.test_files, tested, len(study.names)) > 0
        variance = float(np.mean(deviations, axis=0).var())
        return interval(float(np.mean(shares)), variance, self.size_of(known))


def interval(score: float, variance: float, size: float) -> Interval:
    """Wilson's interval, for a mean of shares with this resampled variance over `size` files.

    It stays within 0 to 1, and does not shrink to a point when every file has the same outcome.
    """

    def lower(mean: float) -> float:
        # The bound is the mean of a mixture of the files seen with files that score 0.
        if mean <= 0:
            return 0.0
        k = _Z**2 / size
        middle = mean + k * (mean + DEPENDENCE * size * variance / mean) / 2
        return (middle - math.sqrt(max(middle**2 - (1 + k) * mean**2, 0))) / (1 + k)

    return lower(score), 1 - lower(1 - score)


def margins(deviations: Singles, size: float, against: Singles | None = None) -> Floats:
    """Half-widths of intervals that hold for all rows at once, by the largest studentised one.

    Rows are deviations of paired differences, once `against` is taken from each.
    """
    spreads = np.empty(len(deviations))
    largest = np.zeros(deviations.shape[1], np.float32)
    for first in range(0, len(deviations), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        block = deviations[rows] - (np.float32(0) if against is None else against)
        block -= block.mean(axis=1, keepdims=True)
        # Two experiments that agree on every file might still differ on the next one.
        variance = np.vecdot(block, block) / block.shape[1] + 1 / (DEPENDENCE * size**2)
        spreads[rows] = spread = np.sqrt(variance)
        block /= spread[:, None]
        np.maximum(largest, np.abs(block, out=block).max(axis=0), out=largest)
    critical = max(_Z, float(np.quantile(largest, LEVEL)))
    if critical**2 >= size:
        return np.full(len(spreads), np.inf)
    # As in a score test, the variance is that under no difference, which matters with few files.
    return spreads * critical * math.sqrt(DEPENDENCE / (1 - critical**2 / size))
