"""What a classifier is given, and what it gives back."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints, count_within, offsets_of

if TYPE_CHECKING:
    from stylegrid.classifiers.moments import Moments

TIE = 1e-9
"""Scores and squared distances this close are equal, and the first style by name wins."""

MOST_NESTED = 32
"""The neighbour search keeps one bit for each nested model."""


@dataclass(frozen=True, eq=False)
class FoldedData:
    """Segments to classify in several folds, under several nested models.

    File `i` has style number `file_styles[i]` and rows `offsets[i]` to `offsets[i + 1]` of
    `values`, which are not standardised. Fold `f` tests the files in `held_out[f]` and trains on
    the others, which have at least one segment between them. Model `m` is the first
    `descriptor_counts[m]` columns; the counts rise, and the last is all the columns.

    The ridges also use each column's `emphasis`, each file's group number in `file_groups`, and
    the sparse `patterns`, which are further columns.

    >>> values, held_out = np.array([[1.0], [2], [9]]), np.array([[False, True, False]])
    >>> data = FoldedData(values, np.arange(4), np.arange(3), 3, held_out, np.array([1]))
    >>> data.standardised(fold=0, columns=1)[2]
    array([[-0.75]])
    """

    values: Floats
    offsets: Ints
    file_styles: Ints
    style_count: int
    held_out: Bools
    descriptor_counts: Ints
    seed: int = 0
    emphasis: Floats | None = None
    file_groups: Ints | None = None
    patterns: Any = None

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
    def moments(self) -> "Moments":
        """What each fold learns from its training segments to standardise with."""
        from stylegrid.classifiers.moments import training_moments

        return training_moments(
            self.values, self.offsets, self.file_styles, self.style_count, self.held_out
        )

    def scales(self, fold: int, columns: int, emphasised: bool = False) -> Floats:
        """What multiplies centred values. Emphasis leaves the mean of their variances at 1."""
        scale: Floats = self.moments.scale[fold, :columns]
        if not emphasised or self.emphasis is None or not scale.any():
            return scale
        emphasis = self.emphasis[:columns]
        return scale * (emphasis / math.sqrt(np.mean(emphasis[scale > 0] ** 2)))

    def standardised(
        self, fold: int, columns: int, emphasised: bool = False
    ) -> tuple[Floats, Ints, Floats]:
        """A fold's training rows, their styles and its test rows, without constant columns."""
        scale = self.scales(fold, columns, emphasised)
        varying = np.flatnonzero(scale)
        values = self.values.take(varying, axis=1)
        values -= self.moments.centre[fold, varying]
        values *= scale[varying]
        testing = self.held_out[fold].repeat(self.sizes)
        training = values.compress(~testing, axis=0)
        return training, self.row_styles[~testing], values.compress(testing, axis=0)

    def blank_predictions(self) -> Ints:
        return np.empty((len(self.descriptor_counts), len(self.tested)), np.int64)

    def predict_each(
        self, classify: Callable[[Floats, Ints, Floats], Ints], emphasised: bool = False
    ) -> Ints:
        """The predictions of `classify(training rows, their classes, test rows)`, fold by fold."""
        predictions = self.blank_predictions()
        for place, present, arrays in self._fits(emphasised):
            predictions[place] = present[classify(*arrays) if arrays else 0]
        return predictions

    def score_each(
        self, score: Callable[[Floats, Ints, Floats], Floats], emphasised: bool = False
    ) -> Floats:
        """The same for a function that gives each test row a score for each class."""
        scores = np.full((*self.blank_predictions().shape, self.style_count), -np.inf)
        for place, present, arrays in self._fits(emphasised):
            scores[place][:, present] = score(*arrays) if arrays else 0
        return scores

    def _fits(
        self, emphasised: bool
    ) -> Iterator[tuple[tuple[int, slice], Ints, tuple[Floats, Ints, Floats] | None]]:
        """Classes number the styles that are present from 0. With nothing to learn, no arrays."""
        for fold in np.flatnonzero(np.diff(self.fold_offsets)).tolist():
            rows = slice(*self.fold_offsets[fold : fold + 2])
            trained = self.moments.count[fold] > 0
            present, class_of = np.flatnonzero(trained), trained.cumsum() - 1
            last = len(self.descriptor_counts) - 1
            for model, columns in reversed(list(enumerate(self.descriptor_counts))):
                # Emphasis is spread over a model's own columns. Without it, the widest serves all.
                if emphasised or model == last:
                    training, styles, testing = self.standardised(fold, columns, emphasised)
                width = np.count_nonzero(self.moments.scale[fold, :columns])
                arrays = training[:, :width].copy(), class_of[styles], testing[:, :width].copy()
                yield (model, rows), present, arrays if width and len(present) > 1 else None


@dataclass(frozen=True)
class Classifier:
    """A way to score the styles of test segments, learning only from a fold's training segments.

    Attributes:
        key: Identifies results: the name, the parameters and, after `@`, a digest of any code from
            outside stylegrid.
        scores: Gives an array of models by tested rows by styles. Higher is likelier, and a style
            with no training segment has -inf.
        winners: Gives only the predicted styles, where that is quicker or has a rule of its own.
        sparse: Whether it takes all of `patterns`.

    >>> Classifier("first", lambda data: np.array([[[0.0, 2.0], [1.0, 1.0]]])).predict(None)
    array([[1, 0]])
    """

    key: str
    scores: Callable[[FoldedData], Floats]
    winners: Callable[[FoldedData], Ints] | None = None
    plugin: bool = False
    sparse: bool = False

    def predict(self, data: FoldedData) -> Ints:
        """A style number for each model and each tested row."""
        if self.winners:
            return self.winners(data)
        return highest(self.scores(data))


def highest(scores: Floats) -> Ints:
    """The first style that is within TIE of the best."""
    # Style by style, since NumPy is slow along a short last axis.
    by_style = np.moveaxis(scores, -1, 0)
    enough, first = reduce(np.maximum, by_style) - TIE, np.zeros(scores.shape[:-1], np.int64)
    for style in reversed(range(len(by_style))):
        np.putmask(first, by_style[style] >= enough, style)
    return first
