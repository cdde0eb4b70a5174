"""The segments of all of a study's folds, for the classifiers that take them in one pass."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints, count_within, offsets_of
from stylegrid.classifiers.training import Training
from stylegrid.descriptors.table import FeatureTable
lazy from stylegrid.classifiers.moments import Moments, file_moments, ranges_of, training_moments

TIE = 1e-9
"""Scores and squared distances this close are equal, and the first style by name wins."""

MOST_NESTED = 32
"""Models that one pass serves."""


@dataclass(frozen=True, eq=False)
class FoldedData:
    """Segments to classify in several folds, under several nested models.

    File `i` has style number `file_styles[i]` and rows `offsets[i]` to `offsets[i + 1]` of the
    `table`. Fold `f` tests the files in `held_out[f]` and trains on the others, which have at least
    one segment between them. Model `m` is the first `descriptor_counts[m]` dense columns; the
    counts rise, and the last is all of them. Without `file_groups`, each file is a group.
    """

    table: FeatureTable
    offsets: Ints
    file_styles: Ints
    style_count: int
    held_out: Bools
    descriptor_counts: Ints
    seed: int = 0
    file_groups: Ints | None = None
    file_sources: Ints | None = None

    @property
    def values(self) -> Floats:
        return self.table.dense

    @cached_property
    def row_styles(self) -> Ints:
        return self.file_styles.repeat(self.sizes)

    @cached_property
    def sizes(self) -> Ints:
        """Each file's number of segments."""
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def tested(self) -> Ints:
        """The rows to classify, fold after fold."""
        files = self._tests[1]
        sizes = self.sizes[files]
        return self.offsets[files].repeat(sizes) + count_within(sizes)

    @cached_property
    def fold_offsets(self) -> Ints:
        """Where each fold's rows start in `tested`."""
        folds, files = self._tests
        return offsets_of(
            np.bincount(folds, self.sizes[files], len(self.held_out)).astype(np.int64)
        )

    @cached_property
    def _tests(self) -> tuple[Ints, ...]:
        return self.held_out.nonzero()

    @cached_property
    def moments(self) -> Moments:
        """What each fold learns from its training segments to standardise with."""
        return training_moments(
            self._of_files, self.sizes, self.file_styles, self.style_count, self.held_out
        )

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """Each column's lowest value in all the segments, and how much greater its highest is."""
        return ranges_of(self._of_files)

    @cached_property
    def _of_files(self) -> Floats:
        return file_moments(self.values, self.offsets)

    def training(self, fold: int) -> tuple[Training, Ints]:
        """What a fold learns from, and the style that each of its style numbers stands for."""
        trains = ~self.held_out[fold] & (self.sizes > 0)
        present, styles = np.unique(self.file_styles[trains], return_inverse=True)
        groups = np.flatnonzero(trains) if self.file_groups is None else self.file_groups[trains]
        sources = None if self.file_sources is None else self.file_sources[trains]
        table = self.table.take(np.flatnonzero(trains.repeat(self.sizes)))
        return Training(table, self.sizes[trains], styles, groups, sources, self.seed), present

    def blank_predictions(self) -> Ints:
        return np.empty((len(self.descriptor_counts), len(self.tested)), np.int64)


def single_fold(training: Training) -> FoldedData:
    """One that trains on everything, and tests nothing."""
    return FoldedData(
        training.table,
        offsets_of(training.sizes),
        training.file_styles,
        training.style_count,
        np.zeros((1, len(training.sizes)), np.bool_),
        np.array([len(training.table.keys)]),
        training.seed,
        training.file_groups,
        training.file_sources,
    )
