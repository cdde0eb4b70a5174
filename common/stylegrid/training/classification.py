"""Classifying files with a trained model, and scoring it on those whose styles are known."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict

import numpy as np

from stylegrid.classifiers.classifier import highest
from stylegrid.corpus.corpus import Corpus
from stylegrid.errors import InputError
from stylegrid.experiment import metrics
from stylegrid.experiment.cross_validation import Folds
from stylegrid.training.explanation import Explanation, explain
from stylegrid.training.prediction import Prediction, predict_styles
from stylegrid.training.trained_model import TrainedModel

_log = logging.getLogger(__name__)


class ClassifiedFile(TypedDict):
    """A row of `classify --json`. docs/recognising.md explains each field."""

    file: str
    style: str | None
    probabilities: dict[str, float] | None
    unfamiliar: bool | None
    votes: dict[str, float]
    bars: list[str | None]
    bar_numbers: list[int]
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
    unfamiliar: bool | None


@dataclass(frozen=True)
class Metrics:
    """A sweep's scores, as fractions, on some `files`. `confusion[label][style]` counts files."""

    files: int
    accuracy: float
    balanced_accuracy: float
    melody_accuracy: float
    confusion: dict[str, dict[str, int]]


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
) -> Classification:
    predictions = predict_styles(model, corpus.pieces, jobs)
    are_seen = model.seen.among(corpus.pieces)
    files = [_row(facts["file"], facts["style"], facts["skipped"]) for facts in corpus.skipped]
    labelled: dict[bool, list[tuple[str, Prediction]]] = {False: [], True: []}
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
        row["bar_numbers"] = piece.bar_numbers
        _, row["probabilities"], row["unfamiliar"] = _verdict(model, [found])
        if explained:
            row["explanation"] = explain(model, piece, found.style, similar=found.similar)
        if group := "together" if together else piece.info.get("group"):
            members.setdefault(group, {})[piece.name] = found
        if piece.style in model.styles:
            labelled[seen].append((piece.style, found))
    if not files:
        raise InputError("no file to classify")
    if all(row["skipped"] for row in files):
        raise InputError(f"nothing could be classified: {files[0]['file']}: {files[0]['skipped']}")
    new, old = (
        evaluate(model.styles, *zip(*pairs, strict=True)) if pairs else None
        for pairs in labelled.values()
    )
    groups = []
    for group, own in sorted(members.items()):
        style, chances, unfamiliar = _verdict(model, list(own.values()))
        groups.append(
            ClassifiedGroup(
                group=group,
                files=list(own),
                style=style,
                probabilities=chances,
                unfamiliar=unfamiliar,
            )
        )
    return Classification(model, sorted(files, key=lambda row: row["file"]), new, old, groups)


def _verdict(
    model: TrainedModel, found: Sequence[Prediction]
) -> tuple[str, dict[str, float] | None, bool | None]:
    """By the mean of their evidence: movements of one work are no independent witnesses."""
    evidence = np.mean([one.evidence for one in found], axis=0)
    style = model.styles[int(highest(evidence))]
    if not model.validation or not model.reference:
        return style, None, None
    chances = model.validation.probabilities(evidence).tolist()
    distance = np.median([np.mean([far for _, far in one.similar]) for one in found])
    # Distances are rounded, and in single precision.
    return (
        style,
        dict(zip(model.styles, chances, strict=True)),
        bool(distance > model.reference.limit + 1e-3),
    )


def evaluate(
    styles: Sequence[str], labels: Sequence[str], predictions: Sequence[Prediction]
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
    )


def _row(file: str, label: str, skipped: str | None = None) -> ClassifiedFile:
    return ClassifiedFile(
        file=file,
        style=None,
        probabilities=None,
        unfamiliar=None,
        votes={},
        bars=[],
        bar_numbers=[],
        in_training=False,
        label=label or None,
        skipped=skipped,
    )
