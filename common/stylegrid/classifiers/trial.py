"""The protocol between experiments and classifiers: a Trial goes in, styles come out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints, count_within, offsets_of

if TYPE_CHECKING:
    from stylegrid.classifiers.moments import Moments

MOST_WIDTHS = 32
"""The neighbour search keeps one bit for each nested model."""


@dataclass(frozen=True, eq=False)
class Trial:
    """Segments to classify in several folds, under several nested models.

    File `i` has style number `file_styles[i]` and rows `offsets[i]` to `offsets[i + 1]` of
    `values`, which are not standardised. Fold `f` tests the files in `held_out[f]` and trains on
    the others, which have at least one segment between them. Model `m` is the first `widths[m]`
    columns; the widths rise, and the last is all the columns.
    """

    values: Floats
    offsets: Ints
    file_styles: Ints
    style_count: int
    held_out: Bools
    widths: Ints
    seed: int = 0

    @cached_property
    def row_files(self) -> Ints:
        return np.arange(len(self.file_styles)).repeat(self.sizes)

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
        files = self.held_out.nonzero()[1]
        sizes = self.sizes[files]
        return self.offsets[files].repeat(sizes) + count_within(sizes)

    @cached_property
    def fold_offsets(self) -> Ints:
        """Where each fold's rows start in `tested`."""
        return offsets_of(self.held_out @ self.sizes)

    @cached_property
    def moments(self) -> "Moments":
        """What each fold learns from its training segments to standardise with."""
        from stylegrid.classifiers.moments import training_moments

        return training_moments(self)

    def standardised(self, fold: int, width: int) -> tuple[Floats, Ints, Floats]:
        """A fold's training rows, their styles and its test rows, without constant columns."""
        scale = self.moments.scale[fold, :width]
        varying = np.flatnonzero(scale)
        values = (self.values[:, varying] - self.moments.centre[fold, varying]) * scale[varying]
        testing = self.held_out[fold].repeat(self.sizes)
        return values[~testing], self.row_styles[~testing], values[testing]

    def blank_answers(self) -> Ints:
        return np.empty((len(self.widths), len(self.tested)), np.int64)

    def answer_each(self, classify: Callable[[Floats, Ints, Floats], Ints]) -> Ints:
        """The answers of `classify(training rows, their styles, test rows)`, fold by fold."""
        answers = self.blank_answers()
        for fold in np.flatnonzero(np.diff(self.fold_offsets)).tolist():
            rows = slice(*self.fold_offsets[fold : fold + 2])
            for model, width in enumerate(self.widths):
                training, styles, testing = self.standardised(fold, width)
                if training.shape[1] == 0 or styles.min() == styles.max():
                    answers[model, rows] = styles.min()
                else:
                    answers[model, rows] = classify(training, styles, testing)
        return answers


@dataclass(frozen=True)
class Classifier:
    """`predict(trial)` gives a style number for each model and each of the trial's `tested` rows.

    A fold's answers depend only on its training segments and the seed, and never name a style that
    has none. `key` identifies results: the name, the parameters and, after `@`, a digest of any
    code from outside stylegrid.
    """

    key: str
    predict: Callable[[Trial], Ints]
    plugin: bool = False
