"""What a recipe gets on music that it did not train on, and probabilities fitted to that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stylegrid.arrays import Floats, Ints, means_of_runs
from stylegrid.classifiers.folded_data import Classifier, highest
from stylegrid.corpus.corpus import LabelledPiece
from stylegrid.descriptors.sets import Described, DescriptorSet
from stylegrid.experiment.cross_validation import FOLDS, why_no_source_folds
from stylegrid.experiment.run import fold_data, usable_folds
from stylegrid.experiment.study import Study, make_study

_MOST_FOLDS = ((300, 40), (2500, 25))
"""Up to so many segments, up to so many groups or sources each get a fold of their own."""


@dataclass(frozen=True)
class Validation:
    """The `balanced_accuracy` to expect of a piece's style, with "sources" or "groups" `held_out`.

    `by_source` has the share of each source's pieces that were right. Probabilities are the softmax
    of a piece's evidence over the `temperature`.

    >>> api.train("melodies").validation.held_out
    'groups'
    """

    held_out: str
    folds: int
    balanced_accuracy: float
    by_source: dict[str, float]
    temperature: float


def validation_study(
    pieces: Sequence[LabelledPiece], segments: int, seed: int
) -> tuple[str, Study]:
    """What is held out, and the folds. Each piece is tested once."""
    most = next((folds for size, folds in _MOST_FOLDS if segments <= size), FOLDS)
    if why_no_source_folds(pieces):
        return "groups", make_study(pieces, 0, "leave-one-out", seed, most=most)
    return "sources", make_study(pieces, 0, "sources", seed, most=most)


def held_out_evidence(
    study: Study,
    model: DescriptorSet,
    classifier: Classifier,
    described: Described,
    sizes: Ints,
    by_scores: bool,
) -> Floats:
    """For each piece, its one segment's scores, or else each style's share of its segments."""
    usable, apart = usable_folds(study, sizes), study.withheld
    parts = fold_data(study, [model], described, sizes, usable, classifier.sparse)
    if by_scores:
        # A fold may lack a style. The ridges' scores lie around 0 to 1.
        rows = np.nan_to_num(
            np.concatenate([classifier.scores(one)[0] for one in parts]), neginf=-1
        )
    else:
        rows = np.eye(len(study.styles))[
            np.concatenate([classifier.predict(one)[0] for one in parts])
        ]
    folds, files = (
        column[usable[apart.test_folds]] for column in (apart.test_folds, apart.test_files)
    )
    means = means_of_runs(rows, sizes[files])
    evidence, tested = np.zeros((len(sizes), len(study.styles))), study.held_out[folds, files]
    evidence[files[tested]] = means[tested]
    return evidence


def validate(
    held_out: str, study: Study, sources: Sequence[str | None], evidence: Floats
) -> Validation:
    styles = study.file_styles
    right = highest(evidence) == styles
    names = np.array(sources, object)
    by_source = {
        str(one): float(right[names == one].mean()) for one in sorted(filter(None, set(sources)))
    }
    return Validation(
        held_out,
        int(study.held_out.any(axis=1).sum()),
        float(np.mean(np.bincount(styles, right) / np.bincount(styles))),
        by_source if held_out == "sources" else {},
        fit_temperature(evidence, styles),
    )


def fit_temperature(evidence: Floats, styles: Ints) -> float:
    """The one of the highest likelihood, with every style weighing the same."""
    sizes, others = np.bincount(styles)[styles, None], evidence.shape[1] - 1
    # After Platt: n pieces that are all right are still no proof of certainty.
    doubt = 1 / (sizes + 2)
    targets = np.where(np.arange(others + 1) == styles[:, None], 1 - doubt, doubt / others) / sizes
    low, high = 1e-3, 1e3
    for _ in range(40):
        middle = (low * high) ** 0.5
        is_too_sure = (probabilities(evidence, middle) / sizes * evidence).sum() > (
            targets * evidence
        ).sum()
        low, high = (middle, high) if is_too_sure else (low, middle)
    return float(low)


def probabilities(evidence: Floats, temperature: float) -> Floats:
    odds = np.exp((evidence - evidence.max(axis=-1, keepdims=True)) / temperature)
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))
