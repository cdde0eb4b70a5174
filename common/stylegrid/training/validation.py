"""What a recipe gets on music that it did not train on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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

HELD_OUT = ("sources", "groups", "pieces")

_MOST_FOLDS = ((300, 40), (2500, 25))
"""Up to so many segments, up to so many folds."""


@dataclass(frozen=True, kw_only=True)
class Validation(Calibration):
    """The `balanced_accuracy` to expect of a piece's style, with one of HELD_OUT `held_out`.

    `interval` is its 95% interval, which models before format 3 lack. `by_source` has the share of
    each source's pieces that were right.

    >>> from stylegrid import api
    >>> api.train("melodies").validation.held_out
    'pieces'
    """

    held_out: str
    folds: int
    balanced_accuracy: float
    by_source: dict[str, float]
    interval: Interval | None = None

    def lowered(self, by: float) -> "Validation":
        figures = self.balanced_accuracy, *(self.interval or (0, 1))
        score, low, high = (max(figure - by, 0) for figure in figures)
        return replace(self, balanced_accuracy=score, interval=(low, high))


def validation_study(pieces: Sequence[Piece], segments: int, seed: int) -> tuple[str, Study]:
    """What is held out, and the folds. Each piece is tested once.

    A fold takes groups of every style alike. One of a single group would leave its style the
    smallest, and most classifiers would count that against it.
    """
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
    """For each piece, its one segment's scores, or else each style's share of its segments."""
    usable, apart = usable_folds(study, sizes), study.withheld
    parts = fold_data(study, [model], table, sizes, usable, classifier.takes_sparse)
    if by_scores:
        # A fold may lack a style. The ridges' scores lie around 0 to 1.
        rows = np.concatenate([classifier.score_folds(one)[0] for one in parts])
        rows = np.nan_to_num(rows, neginf=-1)
    else:
        winners = np.concatenate([classifier.predict_folds(one)[0] for one in parts])
        rows = np.eye(len(study.styles))[winners]
    folds, files = (
        column[usable[apart.test_folds]] for column in (apart.test_folds, apart.test_files)
    )
    means = means_of_runs(rows, sizes[files])
    evidence, tested = np.zeros((len(sizes), len(study.styles))), study.held_out[folds, files]
    evidence[files[tested]] = means[tested]
    return evidence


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
