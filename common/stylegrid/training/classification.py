"""Classifying files with a trained model, and scoring it on those whose styles are known."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from stylegrid.corpus.copies import melody_hash
from stylegrid.corpus.corpus import Corpus, printed_numbers
from stylegrid.errors import InputError
from stylegrid.experiment import metrics
from stylegrid.experiment.cross_validation import Folds
from stylegrid.training.prediction import Prediction, predict_styles
from stylegrid.training.trained_model import TrainedModel

_log = logging.getLogger(__name__)


class ClassifiedFile(TypedDict):
    """A row of `classify --json`. docs/recognising.md explains each field."""

    file: str
    style: str | None
    votes: dict[str, float]
    bars: list[str | None]
    bar_numbers: list[int]
    in_training: bool
    label: str | None
    skipped: str | None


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

    >>> api.classify(api.train("melodies"), "melodies").training_scores.files
    12
    """

    model: TrainedModel
    files: list[ClassifiedFile]
    scores: Metrics | None
    training_scores: Metrics | None


def classify_corpus(model: TrainedModel, corpus: Corpus) -> Classification:
    predictions = predict_styles(model, [piece.melody for piece in corpus.pieces])
    known, facts_of = set(model.melodies), {facts["file"]: facts for facts in corpus.facts}
    files = [_row(facts["file"], facts["style"], facts["skipped"]) for facts in corpus.skipped]
    labelled: dict[bool, list[tuple[str, Prediction]]] = {False: [], True: []}
    for piece, found in zip(corpus.pieces, predictions, strict=True):
        files.append(row := _row(piece.name, piece.style))
        if found.style is None:
            row["skipped"] = "no segment has two notes"
            _log.warning("skipped %s: %s", piece.name, row["skipped"])
            continue
        seen = melody_hash(piece.melody).hex() in known
        row |= {
            "style": found.style,
            "votes": found.votes,
            "bars": list(found.bars),
            "in_training": seen,
        }
        row["bar_numbers"] = printed_numbers(facts_of[piece.name])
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
    return Classification(model, sorted(files, key=lambda row: row["file"]), new, old)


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
        votes={},
        bars=[],
        bar_numbers=[],
        in_training=False,
        label=label or None,
        skipped=skipped,
    )
