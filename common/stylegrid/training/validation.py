"""What a recipe gets on music that it did not train on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from stylegrid.arrays import Floats, Ints, means_of_runs
from stylegrid.classifiers.classifier import Classifier, highest
from stylegrid.descriptors.sets import DescriptorSet
from stylegrid.descriptors.table import FeatureTable
from stylegrid.experiment import metrics
from stylegrid.experiment.cross_validation import FOLDS, why_no_source_folds
from stylegrid.experiment.resampling import DEPENDENCE, Interval, Resamples
from stylegrid.experiment.run import fold_data, usable_folds
from stylegrid.experiment.study import Study, make_study
from stylegrid.music.piece import Piece
from stylegrid.training.calibration import Calibration, calibrate
from stylegrid.training.typicality import Standard

HELD_OUT = ("sources", "groups", "pieces")

_MOST_FOLDS = ((300, 40), (2500, 25))
"""Up to so many segments, up to so many folds."""


@dataclass(frozen=True, kw_only=True)
class Passages(Calibration):
    """The `balanced_accuracy` of single passages, and how their evidence gives probabilities."""

    balanced_accuracy: float


@dataclass(frozen=True, kw_only=True)
class Validation(Calibration):
    """The `balanced_accuracy` to expect of a piece's style, with one of HELD_OUT `held_out`.

    `interval` is its 95% interval, which models before format 3 lack. `by_source` has the share of
    each source's pieces that were right. `strangers` has the share of each style's pieces that fit
    no other when it is left out of training, if there are three styles or more.

    >>> from stylegrid import api
    >>> api.train("melodies").validation.held_out
    'pieces'
    """

    held_out: str
    folds: int
    balanced_accuracy: float
    by_source: dict[str, float]
    interval: Interval | None = None
    strangers: dict[str, float] = field(default_factory=dict)
    passages: Passages | None = None

    def lowered(self, by: float) -> Validation:
        figures = self.balanced_accuracy, *(self.interval or (0, 1))
        score, low, high = (max(figure - by, 0) for figure in figures)
        return replace(self, balanced_accuracy=score, interval=(low, high))


def validation_study(pieces: Sequence[Piece], segments: int, seed: int) -> tuple[str, Study]:
    """What is held out, and the folds. Each piece is tested once.

    A fold takes groups of every style alike. One of a single group would leave its style the
    smallest, and most classifiers would count that against it.
    """
    # A group is named after its first piece, which may not be among these.
    firsts = {piece.group: piece.name for piece in reversed(pieces)}
    pieces = [
        one if one.group == firsts[one.group] else replace(one, group=firsts[one.group])
        for one in pieces
    ]
    most = next((folds for size, folds in _MOST_FOLDS if segments <= size), FOLDS)
    if not why_no_source_folds(pieces):
        return "sources", make_study(pieces, 0, "sources", seed, most=most)
    are_grouped = len({piece.group for piece in pieces}) < len(pieces)
    return "groups" if are_grouped else "pieces", make_study(pieces, 0, "stratified", seed, 1, most)


def held_out_evidence(
    study: Study,
    model: DescriptorSet,
    classifier: Classifier,
    table: FeatureTable,
    sizes: Ints,
    by_scores: bool,
) -> Floats:
    """For each test of a piece, its one segment's scores, or each style's share of its segments."""
    usable, apart = usable_folds(study, sizes), study.withheld
    parts = fold_data(study, [model], table, sizes, usable, classifier.takes_sparse)
    if by_scores:
        # A fold may lack a style. The ridges' scores lie around 0 to 1.
        rows = np.concatenate([classifier.score_folds(one)[0] for one in parts])
        rows = np.nan_to_num(rows, neginf=-1)
    else:
        winners = np.concatenate([classifier.predict_folds(one)[0] for one in parts])
        rows = np.eye(len(study.styles))[winners]
    is_usable = usable[apart.test_folds]
    evidence = np.zeros((len(is_usable), len(study.styles)))
    evidence[is_usable] = means_of_runs(rows, sizes[apart.test_files[is_usable]])
    return evidence[study.held_out[apart.held_out]]


def standard_of(study: Study, evidence: Floats) -> Standard:
    """From the pieces whose evidence is not NaN."""
    known = ~np.isnan(evidence[:, 0])
    evidence, styles = evidence[known], study.file_styles[known]
    size = Resamples(study, 1).size_of(known)
    return Standard(calibrate(evidence, styles, size), evidence, styles, study.file_groups[known])


def passages_of(evidence: Floats, styles: Ints, groups: Ints) -> Passages:
    """From the evidence, style and group of each held-out passage."""
    right = highest(evidence) == styles
    accuracy = float(np.mean([right[styles == style].mean() for style in np.unique(styles)]))
    calibration = calibrate(evidence, styles, len(np.unique(groups)))
    return Passages(**vars(calibration), balanced_accuracy=accuracy)


def validate(held_out: str, study: Study, evidence: Floats) -> Validation:
    right = 1.0 * (highest(evidence) == study.file_styles)
    resamples, by_source = Resamples(study), {}
    calibration = calibrate(evidence, study.file_styles, resamples.size)
    if held_out == "sources":
        sources = np.array(study.sources)
        by_source = {one: float(right[sources == one].mean()) for one in sorted({*study.sources})}
        # New music comes a source at a time, so those are what is drawn.
        firsts = dict(zip(study.sources[::-1], study.names[::-1], strict=True))
        resamples = Resamples(replace(study, groups=tuple(map(firsts.__getitem__, study.sources))))
    return Validation(
        **vars(calibration),
        held_out=held_out,
        folds=int(study.held_out.any(axis=1).sum()),
        balanced_accuracy=float(metrics.balanced(study, right[None])[0]),
        by_source=by_source,
        # A few pieces that train each other tend to be right or wrong together.
        interval=resamples.balanced_interval(right, 1 / DEPENDENCE),
    )
