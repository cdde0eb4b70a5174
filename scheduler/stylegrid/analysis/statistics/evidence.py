"""One pass over a sweep's stored counts, which keeps all that the statistics need."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np

from stylegrid.analysis.statistics.resampling import RESAMPLES, Interval, Resamples, interval
from stylegrid.arrays import Bools, Floats, Ints, Singles
from stylegrid.descriptors.point import WHOLE
from stylegrid.experiment import scores
from stylegrid.experiment.counts import counts_of
from stylegrid.experiment.grid import Grid
from stylegrid.experiment.result import SCORES, Result
from stylegrid.experiment.study import Study

STYLE_MISSING = "a style has no tested segment, so the scores are not comparable"

_COUNTS_AT_ONCE = 500_000
_ROWS_AT_ONCE = 1000
_MOST_DEVIATIONS = 200_000_000
_FEWEST_RESAMPLES = 200
_TIE = 1e-6
"""Above the rounding of single precision, so that every processor breaks a tie alike."""


class Evidence:
    """`scores` and `deviations` are by point, model and classifier, in the order of the grid.

    Only experiments that tested every style are `compared`. The others have NaN for scores, 0 for
    deviations, and their cause in `left_out`. Deviations are those of balanced accuracy.
    """

    def __init__(self, study: Study, grid: Grid, results: Iterable[Result]) -> None:
        self.study, self.grid = study, grid
        count = max(_FEWEST_RESAMPLES, min(RESAMPLES, _MOST_DEVIATIONS // len(grid)))
        self.resamples = Resamples(study, count)
        shape = (len(grid.points), len(grid.models), len(grid.classifiers))
        self.scores = {name: np.full(shape, np.nan) for name in SCORES}
        self.deviations: Singles = np.zeros((*shape, count), np.float32)
        self.segments: Floats = np.full((len(grid.points), len(study.styles)), np.nan)
        """By point and style."""
        self.leaders: dict[str, Result] = {}
        """Each classifier's best experiment, with its counts."""
        self.done = self.failed = 0
        self.left_out: Counter[tuple[bool, str]] = Counter()
        """By whether they failed, and why."""
        self.windowed: Bools = np.array([point.omega != WHOLE for point in grid.points])

        self._points = {point: index for index, point in enumerate(grid.points)}
        self._cells = {cell: index for index, cell in enumerate(grid.cells)}
        self._winning = np.full(count, -np.inf)
        self._winners = np.zeros((count, len(study.names)), np.float32)
        self._votes = np.zeros((2, len(grid.cells), len(study.names)))
        step = min(_ROWS_AT_ONCE, 1 + _COUNTS_AT_ONCE // len(study.styles) // len(study.test_files))
        pending = iter(results)
        while block := list(islice(pending, step)):
            self._add(block)

    @property
    def compared(self) -> Bools:
        return np.asarray(np.isfinite(self.scores["balanced_accuracy"]))

    @property
    def ranked(self) -> Ints:
        """Flat places of the compared experiments, best first. The grid's order breaks a tie."""
        order = np.argsort(-self.scores["balanced_accuracy"], axis=None, kind="stable")
        return order[: self.compared.sum()]

    @property
    def best(self) -> Result:
        return self.leaders[self.grid.cells[self.ranked[0] % len(self._cells)].classifier]

    @property
    def window_votes(self) -> Floats:
        """By cell and file: how often the segments' vote was right, over all windows."""
        right, tried = self._votes
        votes: Floats = right / np.where(tried > 0, tried, np.nan)
        return votes

    def counts(self, result: Result) -> Ints:
        """Those of a leader, as one experiment by styles by tests."""
        return counts_of(self.study, [result])

    def corrected(self) -> tuple[float, Interval]:
        """What picking the best experiment is worth on files that had no say in the choice.

        This is the bootstrap bias correction of Tsamardinos, Greasidou and Borboudakis (2018).
        """
        shares = scores.file_shares(self.study, self.counts(self.best))[0]
        observed = float(np.nanmax(self.scores["balanced_accuracy"]))
        if self.compared.sum() == 1:
            return observed, self.resamples.balanced_interval(shares)
        outcomes = self.resamples.left_out(self._winners)
        estimate = min(float(outcomes.mean()), observed)
        # Leaving out 1/e of the files makes their mean vary e - 1 times as much as a resample's.
        variance = float(outcomes.var()) / (np.e - 1)
        return estimate, interval(estimate, variance, self.resamples.size_of(~np.isnan(shares)))

    def _add(self, block: list[Result]) -> None:
        for result in block:
            self.failed += result.failed
            self.done += not result.failed
            if result.style_segments and len(result.style_segments) == len(self.study.styles):
                self.segments[self._points[result.point]] = result.style_segments
            if result.counts is None:
                self.left_out[result.failed, result.reason or ""] += 1
        scored = [result for result in block if result.counts is not None]
        if not scored:
            return
        study = self.study
        counts = counts_of(study, scored)
        shares = scores.file_shares(study, counts)
        whole = scores.covers_every_style(study, counts)
        if not whole.all():
            self.left_out[False, STYLE_MISSING] += int((~whole).sum())
            scored = [result for result, kept in zip(scored, whole, strict=True) if kept]
            counts, shares = counts[whole], shares[whole]
        if scored:
            self._compare(scored, counts, shares)

    def _compare(self, results: list[Result], counts: Ints, shares: Floats) -> None:
        points = np.array([self._points[result.point] for result in results])
        cells = np.array([self._cells[result[2:4]] for result in results])  # type: ignore[index]
        places = (points, *np.divmod(cells, len(self.grid.classifiers)))
        for name, cube in self.scores.items():
            cube[places] = [getattr(result, name) for result in results]
        for result in results:
            leader = self.leaders.setdefault(result.classifier, result)
            if (result.balanced_accuracy or 0) > (leader.balanced_accuracy or 0):
                self.leaders[result.classifier] = result

        resampled = self.resamples.balanced(shares)
        highest = resampled.max(axis=0)
        beaten = np.flatnonzero(highest > self._winning + _TIE)
        self._winning[beaten] = highest[beaten]
        winners = (resampled[:, beaten] >= highest[beaten] - _TIE).argmax(axis=0)
        self._winners[beaten] = shares[winners]
        resampled -= self.scores["balanced_accuracy"][places][:, None].astype(np.float32)
        self.deviations[places] = resampled

        votes = scores.file_votes(self.study, counts)
        for cell in np.unique(cells):
            own = votes[(cells == cell) & self.windowed[points]]
            self._votes[:, cell] += np.nansum(own, axis=0), (~np.isnan(own)).sum(axis=0)
