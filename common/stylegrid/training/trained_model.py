"""A trained model: what to describe, and what a classifier made of that."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.classifiers.classifier import Classifier, Fitted
from stylegrid.classifiers.registry import parse_classifier
from stylegrid.corpus.groups import Seen
from stylegrid.descriptors.registry import family_of
from stylegrid.descriptors.sets import DescriptorSet, parse_model
from stylegrid.descriptors.table import Columns, FeatureTable
from stylegrid.descriptors.window import Window
from stylegrid.errors import InputError, describe
from stylegrid.music.making import ReadOptions
from stylegrid.training.reference import Reference
from stylegrid.training.repertoire import Repertoire
from stylegrid.training.typicality import Standard
from stylegrid.training.validation import Validation

PASSAGES, PASSAGES_OF_A_BLEND = Window(16, 2.0), Window(16, 4.0)
"""Where a model of whole pieces looks for its votes and its bars. A blend has far more to count."""


@dataclass(frozen=True, eq=False, repr=False)
class TrainedModel:
    """A model from `train`, for `classify`.

    Attributes:
        described: The descriptors and families that its columns come from.
        columns: Those that `learned` takes.
        method: The classifier that gave `learned`.
        styles: The name of each style that it scores.
        reading: How the training files were read.
        seen: What tells whether a piece is one of those, or would be held out with one.
        validation, reference: None if nothing could be held out, and in a model of format 1.
        standards: What held-out pieces got, for each basis that `learned` has, or one for all.
        repertoire: What explanations say of each style. None before format 3.

    >>> from stylegrid import api
    >>> print(api.train("melodies", model=22, classifier="nn"))
    ω=whole, model 22, nn, trained on 12 pieces in the styles calm, wild
    """

    window: Window
    described: DescriptorSet
    columns: Columns
    method: Classifier
    learned: Fitted
    styles: tuple[str, ...]
    seed: int
    reading: ReadOptions
    seen: Seen
    validation: Validation | None = None
    reference: Reference | None = None
    standards: tuple[Standard, ...] = ()
    repertoire: Repertoire | None = None

    def __str__(self) -> str:
        return (
            f"{self.window}, model {parse_model(self.model).label}, {self.classifier}, trained on "
            f"{len(self.melodies):,} pieces in the styles {', '.join(self.styles)}"
        )

    def __repr__(self) -> str:
        return f"<TrainedModel: {self}>"

    @property
    def melodies(self) -> tuple[str, ...]:
        """A hash of each training piece's melody."""
        return tuple(whole.hex() for whole in self.seen.music.wholes)

    @property
    def model(self) -> str:
        return parse_model(self.described.key).written

    @property
    def classifier(self) -> str:
        return self.method.label

    @property
    def descriptors(self) -> tuple[str, ...]:
        return self.described.descriptors

    @property
    def plugins(self) -> dict[str, str]:
        """A digest for each one that it needs, by `descriptor NAME` or `classifier NAME`."""
        found = {f"descriptor {name}": one.digest for name, one in self.described.plugins.items()}
        name = parse_classifier(self.classifier).name
        return found | ({f"classifier {name}": self.method.plugin} if self.method.plugin else {})

    @property
    def scores_whole_pieces(self) -> bool:
        """Whether a piece's style comes from one set of scores that can be calibrated."""
        return self.window.is_whole and self.method.has_graded_scores

    @cached_property
    def voting_window(self) -> Window:
        """Its own window, or PASSAGES if it takes whole pieces and ignores their length."""
        # The mean pitch is the one descriptor of the paper's that `rich` has.
        names = set(self.descriptors) - {"pitch_mean"}
        ignores_length = all(family_of(name).ignores_length for name in names)
        passages = PASSAGES_OF_A_BLEND if self.method.blends else PASSAGES
        return passages if self.window.is_whole and ignores_length else self.window

    def standard(self, basis: int) -> Standard | None:
        return self.standards[min(basis, len(self.standards) - 1)] if self.standards else None

    def probabilities(self, evidence: Floats, basis: int) -> Floats | None:
        standard = self.standard(basis)
        calibration = standard.calibration if standard else self.validation
        return calibration.probabilities(evidence) if calibration else None

    def scores(self, table: FeatureTable) -> Floats:
        """Each style's score for each row of a table that has its columns, and perhaps others."""
        with blaming(self.method):
            return self.learned.scores(table.select(self.columns))

    def predict(self, table: FeatureTable) -> Ints:
        """A style number for each row."""
        if not len(table):
            return np.zeros(0, np.int64)
        with blaming(self.method):
            return self.learned.predict(table.select(self.columns))


@contextmanager
def blaming(classifier: Classifier) -> Iterator[None]:
    """An estimator is other people's code, which may raise anything."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(f"classifier {classifier.label}: {describe(error)}") from error
