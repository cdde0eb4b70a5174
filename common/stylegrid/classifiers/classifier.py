"""A classifier fits, and what it has fitted scores, explains and saves itself as arrays.

To add one, subclass both in a file of its own, and name the Classifier in `registry.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.classifiers.folded_data import TIE, FoldedData
from stylegrid.classifiers.training import Training
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.registry import needs_met
from stylegrid.descriptors.table import Columns, FeatureTable

type Arrays = dict[str, NDArray[Any]]

_VALUES_AT_ONCE = 10_000_000


class Saved(Protocol):
    """A model file, as a classifier reads it. What does not fit raises InputError."""

    columns: Columns
    styles: int
    seed: int

    def array(self, name: str, kind: type[np.generic], *shape: int | None) -> NDArray[Any]:
        """None in `shape` stands for any length but 0."""

    def check(self, holds: bool, name: str) -> None: ...


class Fitted(ABC):
    """What was learned. It takes tables with the columns that it was fitted to."""

    form: ClassVar[str]
    """The name of its arrays' layout in a model file."""

    @abstractmethod
    def scores(self, table: FeatureTable) -> Floats:
        """Rows by styles. Higher is likelier."""

    @abstractmethod
    def usual(self) -> Floats:
        """Each column's mean in training."""

    @abstractmethod
    def to_arrays(self) -> Arrays:
        """All that its classifier's `load` needs."""

    @property
    def bases(self) -> tuple[frozenset[Need], ...]:
        """Each set of needs that it has a way to judge by, smaller ones first."""
        return (frozenset(),)

    def basis_of(self, table: FeatureTable) -> Ints:
        return basis_numbers(self.bases, needs_met(table))

    def shares(self, basis: int) -> dict[str, float]:
        """Where it weighs several views of the music, the weight of each, by its words."""
        return {}

    def predict(self, table: FeatureTable) -> Ints:
        return highest(self.scores(table))

    def contributions(self, table: FeatureTable, contrast: Floats) -> Floats:
        """For each column, how far the mean of `scores @ contrast` would fall if it were usual."""
        rows, usual, margins = table.dense, self.usual(), []
        step = 1 + _VALUES_AT_ONCE // rows.size
        for first in range(0, len(usual), step):
            columns = np.arange(first, min(first + step, len(usual)))
            changed = np.tile(rows, (len(columns), 1, 1))
            changed[np.arange(len(columns)), :, columns] = usual[columns, None]
            scores = self.scores(replace(table, dense=changed.reshape(-1, len(usual)))) @ contrast
            margins.append(scores.reshape(len(columns), -1).mean(axis=1))
        return np.asarray((self.scores(table) @ contrast).mean() - np.concatenate(margins))


@dataclass(frozen=True)
class Classifier(ABC):
    """A way to learn styles. A subclass's fields are the parameters that users may give.

    `key` identifies results: the `label`, which is the name with the parameters as written, and
    after `@` a digest of any code from outside stylegrid, or of its `revision`. `plugin` is the
    digest of the plug-in that it is from, if any.
    """

    key: str = field(default="", kw_only=True)
    plugin: str = field(default="", kw_only=True)

    about: ClassVar[str]
    """What it is, as a phrase for a report."""
    revision: ClassVar[str] = ""
    """Change it with any change to its results, so that old ones are not reused."""
    cost: ClassVar[float] = 300
    """About what a segment costs it, where `nn` costs 1."""
    memory: ClassVar[tuple[float, int]] = (4.5, 200_000_000)
    """How many copies of its rows it holds at its peak, and the bytes that it takes in any case."""
    takes_sparse: ClassVar[bool] = False
    """Whether it takes all of a table's patterns, and not only the commonest as dense columns."""
    has_graded_scores: ClassVar[bool] = False
    """Whether its scores in different folds are on one scale, from which probabilities can come."""
    blends: ClassVar[bool] = False
    """Whether it weighs a model's families, and does without those that a piece lacks."""
    refits: ClassVar[bool] = False
    """Whether each use of a fit works through the training segments, and so costs as much again."""
    shares_folds: ClassVar[bool] = False
    """Whether its folds of whole pieces share most of their work, and so should stay together."""

    @property
    def label(self) -> str:
        return self.key.partition("@")[0]

    @abstractmethod
    def fit(self, training: Training) -> Fitted:
        """Only for training that `teaches`."""

    @abstractmethod
    def load(self, saved: Saved) -> Fitted: ...

    def predict_folds(self, data: FoldedData) -> Ints:
        """A style number for each model and tested row. A subclass may know a quicker way."""
        predictions = data.blank_predictions()
        for place, present, fitted, tests in self._fits(data):
            predictions[place] = present[fitted.predict(tests) if fitted else 0]
        return predictions

    def score_folds(self, data: FoldedData) -> Floats:
        """Models by tested rows by styles. A style with no training segment has -inf."""
        scores = np.full((*data.blank_predictions().shape, data.style_count), -np.inf)
        for place, present, fitted, tests in self._fits(data):
            scores[place][:, present] = fitted.scores(tests) if fitted else 0
        return scores

    def _fits(
        self, data: FoldedData
    ) -> Iterator[tuple[tuple[int, slice], Ints, Fitted | None, FeatureTable]]:
        for fold in np.flatnonzero(np.diff(data.fold_offsets)).tolist():
            rows = slice(*data.fold_offsets[fold : fold + 2])
            (widest, present), tests = data.training(fold), data.table.take(data.tested[rows])
            for model, columns in enumerate(data.descriptor_counts.tolist()):
                training = replace(widest, table=widest.table.first(columns))
                fitted = self.fit(training) if training.teaches else None
                yield (model, rows), present, fitted, tests.first(columns)


def basis_numbers(bases: Sequence[frozenset[Need]], meets: Mapping[Need, Bools]) -> Ints:
    """For each row, the last of the bases that it meets, or else the first."""
    numbers = np.zeros(len(meets[Need.MELODY]), np.int64)
    for number, basis in enumerate(bases):
        numbers[np.all([meets[need] for need in (Need.MELODY, *basis)], axis=0)] = number
    return numbers


def highest(scores: Floats) -> Ints:
    """The first style that is within TIE of the best."""
    # Style by style, since NumPy is slow along a short last axis.
    by_style = np.moveaxis(scores, -1, 0)
    enough, first = reduce(np.maximum, by_style) - TIE, np.zeros(scores.shape[:-1], np.int64)
    for style in reversed(range(len(by_style))):
        np.putmask(first, by_style[style] >= enough, style)
    return first


def check_parameters(**parameters: Any) -> None:
    for name, value in parameters.items():
        if type(value) not in (int, float) or not 1e-6 <= value <= 1e6:
            raise ValueError(f"{name} must be a number from 1e-6 to 1e6, not {value}")
