"""Classifying files with a trained model, and scoring it on those whose styles are known."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict

import numpy as np

from stylegrid.corpus.corpus import Corpus
from stylegrid.descriptors.needs import Need
from stylegrid.errors import InputError
from stylegrid.experiment import metrics
from stylegrid.experiment.cross_validation import Folds
from stylegrid.experiment.piece_scores import PieceScores, piece_scores
from stylegrid.training.explanation import Explanation, explain
from stylegrid.training.prediction import Prediction, predict_styles
from stylegrid.training.trained_model import TrainedModel

_log = logging.getLogger(__name__)


class PassageEvidence(TypedDict):
    """`by_bar` has, for each style, the mean probability of the passages over each bar.

    They are `width` bars long, and a held-out one gets its style with this `balanced_accuracy`.
    """

    width: int
    balanced_accuracy: float | None
    by_bar: dict[str, list[float]]


class ClassifiedFile(TypedDict):
    """A row of `classify --json`. docs/recognising.md explains each field."""

    file: str
    style: str | None
    probabilities: dict[str, float] | None
    typicality: dict[str, float] | None
    unfamiliar: bool | None
    lacks: list[str]
    votes: dict[str, float]
    bars: list[str | None]
    bar_numbers: list[int]
    first_second: float | None
    passages: PassageEvidence | None
    in_training: bool
    label: str | None
    skipped: str | None
    explanation: NotRequired[Explanation]


class ClassifiedGroup(TypedDict):
    """One verdict for several pieces, such as the movements of a mass."""

    group: str
    files: list[str]
    style: str
    probabilities: dict[str, float] | None
    typicality: dict[str, float] | None
    unfamiliar: bool | None


@dataclass(frozen=True)
class Metrics:
    """A sweep's scores, as fractions, on some `files`. `confusion[label][style]` counts files.

    `by_piece` has the scores that other studies publish, with their intervals.
    """

    files: int
    accuracy: float
    balanced_accuracy: float
    melody_accuracy: float
    confusion: dict[str, dict[str, int]]
    by_piece: PieceScores


@dataclass(frozen=True)
class Classification:
    """What a `model` made of some `files`.

    Attributes:
        scores: Over the new files whose label is one of the model's styles, or None.
        training_scores: The same over those that it was trained on.
        groups: A verdict for each group of a label table, or for all the files together.

    >>> from stylegrid import api
    >>> api.classify(api.train("melodies"), "melodies").training_scores.files
    12
    """

    model: TrainedModel
    files: list[ClassifiedFile]
    scores: Metrics | None
    training_scores: Metrics | None
    groups: list[ClassifiedGroup]


def classify_corpus(
    model: TrainedModel,
    corpus: Corpus,
    explained: bool = False,
    together: bool = False,
    jobs: int | None = 1,
    may_be_empty: bool = False,
) -> Classification:
    predictions = predict_styles(model, corpus.pieces, jobs)
    are_seen = model.seen.among(corpus.pieces)
    files = [_row(facts["file"], facts["style"], facts["skipped"]) for facts in corpus.skipped]
    labelled: dict[bool, list[tuple[str, Prediction, str]]] = {False: [], True: []}
    members: dict[str, dict[str, Prediction]] = {}
    for piece, found, seen in zip(corpus.pieces, predictions, are_seen, strict=True):
        files.append(row := _row(piece.name, piece.style))
        if found.style is None:
            row["skipped"] = "no segment has two notes"
            _log.warning("skipped %s: %s", piece.name, row["skipped"])
            continue
        row |= {
            "style": found.style,
            "votes": found.votes,
            "bars": list(found.bars),
            "in_training": seen,
        }
        bases = model.learned.bases
        row["lacks"] = [need.value for need in Need if need in bases[-1] - bases[found.basis]]
        row["bar_numbers"], row["first_second"] = piece.bar_numbers, piece.first_second
        row["passages"] = _passages(model, found, is_measured=not row["lacks"])
        _, row["probabilities"], row["typicality"], row["unfamiliar"] = _verdict(model, [found])
        if explained:
            row["explanation"] = explain(model, piece, found.style, similar=found.similar)
        if group := "together" if together else piece.info.get("group"):
            members.setdefault(group, {})[piece.name] = found
        if piece.style in model.styles:
            labelled[seen].append((piece.style, found, piece.group))
    if not files:
        raise InputError("no file to classify")
    if all(row["skipped"] for row in files) and not may_be_empty:
        raise InputError(f"nothing could be classified: {files[0]['file']}: {files[0]['skipped']}")
    new, old = (
        evaluate(model.styles, *zip(*pairs, strict=True)) if pairs else None
        for pairs in labelled.values()
    )
    groups = []
    for group, own in sorted(members.items()):
        style, chances, typicality, unfamiliar = _verdict(model, [*own.values()], is_group=True)
        groups.append(
            ClassifiedGroup(
                group=group,
                files=list(own),
                style=style,
                probabilities=chances,
                typicality=typicality,
                unfamiliar=unfamiliar,
            )
        )
    return Classification(model, sorted(files, key=lambda row: row["file"]), new, old, groups)


def _verdict(
    model: TrainedModel, found: Sequence[Prediction], is_group: bool = False
) -> tuple[str, dict[str, float] | None, dict[str, float] | None, bool | None]:
    """The style, the probabilities, the typicalities, and whether it is none of the styles.

    It is by the mean of their evidence: movements of one work are no independent witnesses.
    """
    evidence, basis = (
        np.mean([one.evidence for one in found], axis=0),
        min(one.basis for one in found),
    )
    style, chances = model.styles[int(evidence.argmax())], model.probabilities(evidence, basis)
    if chances is None or not model.reference:
        return style, None, None, None
    distance = np.median([np.mean([far for _, far in one.similar]) for one in found])
    # Distances are rounded, and in single precision.
    is_far = bool(distance > model.reference.limit + 1e-3)
    probabilities = dict(zip(model.styles, chances.tolist(), strict=True))
    if not (standard := model.standard(basis)):
        return style, probabilities, None, is_far
    standard = standard.of_groups if is_group else standard
    typicality = dict(zip(model.styles, standard.typicality(evidence).tolist(), strict=True))
    return style, probabilities, typicality, is_far or standard.fits_none(evidence)


def _passages(model: TrainedModel, found: Prediction, is_measured: bool) -> PassageEvidence | None:
    if (window := model.voting_window).is_whole:
        return None
    known = model.validation.passages if model.validation and is_measured else None
    return PassageEvidence(
        width=window.omega,
        balanced_accuracy=known.balanced_accuracy if known else None,
        by_bar=dict(zip(model.styles, found.along.T.round(3).tolist(), strict=True)),
    )


def evaluate(
    styles: Sequence[str],
    labels: Sequence[str],
    predictions: Sequence[Prediction],
    groups: Sequence[str],
) -> Metrics:
    """Score one or more predictions as a single fold. Each label is one of the sorted `styles`."""
    fold = Folds(tuple(labels), np.ones((1, len(labels)), np.bool_), other_styles=tuple(styles))
    counts = np.array([prediction.counts for prediction in predictions]).T[None]
    pairs = Counter(zip(labels, (prediction.style for prediction in predictions), strict=True))
    return Metrics(
        len(labels),
        metrics.accuracy(fold, counts).item(),
        metrics.balanced_accuracy(fold, counts).item(),
        metrics.melody_accuracy(fold, counts).item(),
        {label: {style: pairs[label, style] for style in styles} for label in sorted(set(labels))},
        piece_scores(styles, labels, groups, np.eye(len(styles))[counts[0].argmax(axis=0)]),
    )


def _row(file: str, label: str, skipped: str | None = None) -> ClassifiedFile:
    return ClassifiedFile(
        file=file,
        style=None,
        probabilities=None,
        typicality=None,
        unfamiliar=None,
        lacks=[],
        votes={},
        bars=[],
        bar_numbers=[],
        first_second=None,
        passages=None,
        in_training=False,
        label=label or None,
        skipped=skipped,
    )
