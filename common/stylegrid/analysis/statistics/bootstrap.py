"""One pass over a sweep's stored counts, which keeps all that the statistics need."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import batched

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints, Singles
from stylegrid.experiment import metrics
from stylegrid.experiment.grid import Grid
from stylegrid.experiment.resampling import FEWEST_RESAMPLES, Interval, Resamples, interval
from stylegrid.experiment.result import SCORES, STYLE_MISSING, Result, counts_of, ranked
from stylegrid.experiment.study import Study

_TOP = 10

_COUNTS_AT_ONCE = 500_000
_ROWS_AT_ONCE = 1000
_MOST_DEVIATIONS = 200_000_000
_TIE = 1e-6
"""Above the rounding of single precision, so that every processor breaks a tie alike."""


class BootstrapScores:
    """`scores` and `deviations` are by point, model and classifier, in the order of the grid.

    Only experiments that tested every style are `compared`. The others have NaN for scores, 0 for
    deviations, and their cause in `left_out`. Deviations are those of balanced accuracy.
    """

    def __init__(self, study: Study, grid: Grid, results: Iterable[Result]) -> None:
        self.study, self.grid = study, grid
        self.resamples = Resamples(study, max(FEWEST_RESAMPLES, _MOST_DEVIATIONS // len(grid)))
        count = len(self.resamples.weights)
        shape = (len(grid.windows), len(grid.models), len(grid.classifiers))
        self.scores = {name: np.full(shape, np.nan) for name in SCORES}
        self.deviations: Singles = np.zeros((*shape, count), np.float32)
        self.segments: Floats = np.full((len(grid.windows), len(study.styles)), np.nan)
        """By point and style."""
        self.top: list[Result] = []
        """The best experiments in order, with their counts."""
        self.leaders: dict[str, Result] = {}
        """Each classifier's best experiment, with its counts."""
        self.done = self.failed = 0
        self.left_out: Counter[tuple[bool, str]] = Counter()
        """By whether they failed, and why."""
        self.windowed: Bools = np.array([not window.is_whole for window in grid.windows])

        self._windows = {window: index for index, window in enumerate(grid.windows)}
        self._configs = {config: index for index, config in enumerate(grid.configs)}
        self._winning = np.full(count, -np.inf)
        self._winners = np.zeros((count, len(study.names)), np.float32)
        self._votes = np.zeros((2, len(grid.configs), len(study.names)))
        step = min(_ROWS_AT_ONCE, 1 + _COUNTS_AT_ONCE // len(study.styles) // len(study.test_files))
        for block in batched(results, step, strict=False):
            self._add(block)

    @property
    def compared(self) -> Bools:
        return np.asarray(np.isfinite(self.scores["balanced_accuracy"]))

    @property
    def window_votes(self) -> Floats:
        """By configuration and file: how often the segments' vote was right, over all windows."""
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
        shares = metrics.file_shares(self.study, self.counts(self.top[0]))[0]
        observed = float(np.nanmax(self.scores["balanced_accuracy"]))
        if self.compared.sum() == 1:
            return observed, self.resamples.balanced_interval(shares)
        outcomes = self.resamples.left_out(self._winners)
        estimate = min(float(outcomes.mean()), observed)
        # Leaving out 1/e of the files makes their mean vary e - 1 times as much as a resample's.
        variance = float(outcomes.var()) / (np.e - 1)
        return estimate, interval(estimate, variance, self.resamples.size_of(~np.isnan(shares)))

    def _add(self, block: Sequence[Result]) -> None:
        for result in block:
            self.failed += result.failed
            self.done += not result.failed
            if result.style_segments and len(result.style_segments) == len(self.study.styles):
                self.segments[self._windows[result.window]] = result.style_segments
            if result.counts is None:
                self.left_out[result.failed, result.reason or ""] += 1
        scored = [result for result in block if result.counts is not None]
        if not scored:
            return
        study = self.study
        counts = counts_of(study, scored)
        shares = metrics.file_shares(study, counts)
        whole = metrics.covers_every_style(study, counts)
        if not whole.all():
            self.left_out[False, STYLE_MISSING] += int((~whole).sum())
            scored = [result for result, kept in zip(scored, whole, strict=True) if kept]
            counts, shares = counts[whole], shares[whole]
        if scored:
            self._compare(scored, counts, shares)

    def _compare(self, results: list[Result], counts: Ints, shares: Floats) -> None:
        windows = np.array([self._windows[result.window] for result in results])
        configs = np.array([self._configs[result[2:4]] for result in results])  # type: ignore[index]
        places = (windows, *np.divmod(configs, len(self.grid.classifiers)))
        for name, cube in self.scores.items():
            cube[places] = [getattr(result, name) for result in results]
        self.top = ranked([*self.top, *results])[:_TOP]
        self.leaders = {
            one.classifier: one for one in ranked([*self.leaders.values(), *results])[::-1]
        }

        resampled = self.resamples.balanced(shares)
        highest = resampled.max(axis=0)
        beaten = np.flatnonzero(highest > self._winning + _TIE)
        self._winning[beaten] = highest[beaten]
        winners = (resampled[:, beaten] >= highest[beaten] - _TIE).argmax(axis=0)
        self._winners[beaten] = shares[winners]
        resampled -= self.scores["balanced_accuracy"][places][:, None].astype(np.float32)
        self.deviations[places] = resampled

        votes = metrics.file_votes(self.study, counts)
        for config in np.unique(configs):
            own = votes[(configs == config) & self.windowed[windows]]
            self._votes[:, config] += np.nansum(own, axis=0), (~np.isnan(own)).sum(axis=0)
