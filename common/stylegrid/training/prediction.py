"""The style of new pieces, as a whole and bar by bar."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from stylegrid.arrays import Floats, Ints, offsets_of
from stylegrid.descriptors.batches import map_batches
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.sets import describe_pieces
from stylegrid.descriptors.table import FeatureTable
from stylegrid.descriptors.window import Window
from stylegrid.music.piece import Piece
from stylegrid.training.trained_model import TrainedModel

_NOTES_AT_ONCE = 60_000


@dataclass(frozen=True)
class Prediction:
    """`counts` has, for each of the trained model's styles, how many of its own segments got it.

    `style` is the one with the most, and the first by name on a tie; with no segment it is None.
    `votes` is each style's share of the windows at `voting_window`. `bars` has the style that most
    of the windows over each bar got, where a tie goes to `style`, and None where there is none.
    `evidence` is what probabilities are made from. `similar` has the nearest training pieces'
    numbers and distances, if the model knows them. `basis` is the number of the one that it was
    judged by. `along` has, for each bar and style, the mean probability of the windows over it.
    """

    style: str | None
    counts: tuple[int, ...]
    votes: dict[str, float]
    bars: tuple[str | None, ...]
    evidence: tuple[float, ...] = ()
    similar: tuple[tuple[int, float], ...] = ()
    basis: int = 0
    along: Floats = field(default_factory=lambda: np.empty((0, 0)), compare=False)


def predict_styles(
    trained: TrainedModel, pieces: Sequence[Piece], jobs: int | None = 1
) -> list[Prediction]:
    """A prediction on each piece, which does not depend on the others."""
    # Patterns take many times the memory of descriptors.
    notes = _NOTES_AT_ONCE / (3 if trained.described.counted else 1)
    if trained.method.refits:
        jobs, notes = 1, 4 * notes
    # A plug-in's code may not survive a fork.
    jobs, predict = 1 if trained.plugins else jobs, partial(_predict_styles, trained)
    return [*some for some in map_batches(predict, pieces, math.ceil(notes), jobs, "classifying")]


def passage_evidence(trained: TrainedModel, pieces: Sequence[Piece]) -> tuple[Floats, Ints]:
    """That of passages which do not overlap, and how many each piece has."""
    width = trained.voting_window.omega
    table, sizes = describe_pieces(pieces, Window(width, float(width)), trained.described)
    return _evidence(trained, table), sizes


def _evidence(trained: TrainedModel, table: FeatureTable) -> Floats:
    if trained.scores_whole_pieces and len(table):
        return trained.scores(table)
    return np.eye(len(trained.styles))[trained.predict(table)]


def _predict_styles(trained: TrainedModel, pieces: Sequence[Piece]) -> list[Prediction]:
    notes, voting, styles = Notes(pieces), trained.voting_window, len(trained.styles)
    cuts = [cut(notes, window) for window in dict.fromkeys([trained.window, voting])]
    tables = [trained.described.describe(one) for one in cuts]
    by_row = [_evidence(trained, table) for table in tables]
    own, sliding = cuts[0], cuts[-1]
    counts, evidence = np.zeros((len(pieces), styles), np.int64), np.zeros((len(pieces), styles))
    np.add.at(counts, (own.piece, by_row[0].argmax(axis=1)), 1)
    np.add.at(evidence, own.piece, by_row[0])
    sizes, bases = counts.sum(axis=1), np.zeros(len(pieces), np.int64)
    evidence /= sizes[:, None].clip(1)
    bases[own.piece] = trained.learned.basis_of(tables[0])
    similar: list[tuple[tuple[int, float], ...]] = [()] * len(pieces)
    if (reference := trained.reference) and len(own):
        nearest = reference.nearest(reference.locate(tables[0], sizes[sizes > 0]))
        for index, known, distances in zip(np.flatnonzero(sizes).tolist(), *nearest, strict=True):
            similar[index] = tuple(zip(known.tolist(), distances.round(4).tolist(), strict=True))
    votes_cast = np.eye(styles, dtype=np.int64)[by_row[-1].argmax(axis=1)]
    passages = trained.validation and trained.validation.passages
    chances = passages.probabilities(by_row[-1]) if passages else votes_cast
    bounds = offsets_of(sliding.sizes)

    predictions = []
    for index, piece in enumerate(pieces):
        its, winner = slice(*bounds[index : index + 2]), int(counts[index].argmax())
        windows = sliding.start_bar[its], voting.width_in(piece), len(piece.beats)
        cast, along = np.hsplit(_over_bars(np.hstack([votes_cast[its], chances[its]]), *windows), 2)
        preferred = (2 * cast + (np.arange(styles) == winner)).argmax(axis=1)
        bars = np.where(cast.any(axis=1), preferred, -1)
        votes = votes_cast[its].sum(axis=0) / max(len(votes_cast[its]), 1)
        predictions.append(
            Prediction(
                trained.styles[winner] if counts[index].any() else None,
                tuple(counts[index].tolist()),
                dict(zip(trained.styles, votes.tolist(), strict=True)),
                tuple(trained.styles[bar] if bar >= 0 else None for bar in bars.tolist()),
                tuple(evidence[index].round(9).tolist()),
                similar[index],
                int(bases[index]),
                along / cast.sum(axis=1, keepdims=True).clip(1),
            )
        )
    return predictions


def _over_bars(values: Floats, starts: Floats, width: int, length: int) -> Floats:
    """For each bar, the sum of the values of the windows that hold its middle."""
    middles = np.arange(length) + 0.5
    running = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
    begun, ended = (starts.searchsorted(at, "right") for at in (middles, middles - width))
    return np.asarray(running[begun] - running[ended])
