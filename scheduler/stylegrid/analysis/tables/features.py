"""The descriptors of a corpus's segments, and their ranking by separability."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from stylegrid.analysis.tables import output
from stylegrid.analysis.tables.output import COUNT, NUMBER, TEXT, Row, Table
from stylegrid.arrays import Floats, Ints
from stylegrid.corpus.corpus import Piece
from stylegrid.descriptors import paper
from stylegrid.descriptors.models import describe_segments, resolve_model
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.point import Point
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.separability import best_first, separability
from stylegrid.errors import InputError
from stylegrid.experiment.footprint import footprint
from stylegrid.experiment.grid import items, make_points
from stylegrid.files import user_path
from stylegrid.memory import check_fits
from stylegrid.music.melody import Melody

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_OMEGA = 16
_FILES_AT_ONCE = 200
_VALUES_AT_ONCE = 2_000_000

Bars = str | float


def features(
    path: str | Path,
    omega: Bars = DEFAULT_OMEGA,
    delta: Bars | None = None,
    model: str | int = "22",
    keys: str = "auto",
    jobs: int | None = None,
) -> "pd.DataFrame":
    """A row per segment of a file or corpus: `file`, `style`, `start_bar` and the descriptors.

    `omega` and `delta` are in bars. Without `delta`, segments do not overlap. Durations are in
    pulses, 12 to a quarter note, and pitches in semitones.
    """
    return output.data_frame(feature_table(path, omega, delta, model, keys, jobs, streamed=False))


def rank(
    corpus: str | Path,
    omega: Bars = DEFAULT_OMEGA,
    delta: Bars | None = None,
    model: str | int = "22",
    keys: str = "auto",
    jobs: int | None = None,
) -> "pd.DataFrame":
    """A model's descriptors, the most separable first, with their mean and deviation by style.

    `paper_model` is the smallest of the paper's models that has the descriptor.
    """
    return output.data_frame(rank_table(corpus, omega, delta, model, keys, jobs))


def feature_table(
    path: str | Path,
    omega: Bars,
    delta: Bars | None,
    model: str | int,
    keys: str,
    jobs: int | None,
    streamed: bool = True,
) -> Table:
    from stylegrid.corpus.reading import read_files

    point, descriptors = one_point(omega, delta), _descriptors(model)
    corpus = read_files([user_path(path)], keys=keys, jobs=jobs)
    if not corpus.pieces:
        cause = corpus.facts[0]["skipped"] if len(corpus.facts) == 1 else "no readable melody"
        raise InputError(f"{path}: {cause}")
    melodies = [piece.melody for piece in corpus.pieces]
    at_once = [max(melodies, key=lambda melody: melody.bars)] if streamed else melodies
    check_fits(footprint(at_once, [point], [descriptors]), f"{path}: describing it")
    columns = {"file": TEXT, "style": TEXT} | dict.fromkeys(("start_bar", *descriptors), NUMBER)
    return Table(columns, _feature_rows(corpus.pieces, point, descriptors))


def rank_table(
    path: str | Path, omega: Bars, delta: Bars | None, model: str | int, keys: str, jobs: int | None
) -> Table:
    from stylegrid.corpus.reading import read_corpus

    point, descriptors = one_point(omega, delta), _descriptors(model)
    corpus = read_corpus(user_path(path), keys=keys, jobs=jobs)
    melodies = [piece.melody for piece in corpus.pieces]
    check_fits(footprint(melodies, [point], [descriptors], ["nn"]), f"{path}: ranking it")
    values, files, _ = describe(melodies, point, descriptors)
    styles = np.array([corpus.styles.index(piece.style) for piece in corpus.pieces])[files]
    columns = {"rank": COUNT, "descriptor": TEXT, "separability": NUMBER, "paper_model": TEXT}
    moments = []
    for number, style in enumerate(corpus.styles):
        own = values[styles == number]
        if not len(own):
            raise InputError(f"{path}: {style} has no segment of two notes or more at {point}")
        columns |= {f"mean_{style}": NUMBER, f"sd_{style}": NUMBER}
        moments += [own.mean(axis=0).tolist(), own.std(axis=0).tolist()]
    rows = [
        (place, descriptors[at], score, paper_model(descriptors[at]), *(one[at] for one in moments))
        for place, (at, score) in enumerate(ranking(values, styles), 1)
    ]
    return Table(columns, rows)


def one_point(omega: Bars, delta: Bars | None = None) -> Point:
    whole = str(omega).strip().lower() == "whole"
    if whole and delta is not None:
        raise InputError("delta needs an omega in bars: a whole melody is not shifted")
    shift = 1 if whole else omega if delta is None else delta
    points = make_points(omega, shift)
    if len(points) > 1 or len(items([omega, shift])) > 2:
        raise InputError("give one omega and one delta, as in --omega 16 --delta 8")
    return points[0]


def describe(
    melodies: Sequence[Melody], point: Point, descriptors: Sequence[str]
) -> tuple[Floats, Ints, Floats]:
    """Every segment's descriptors, the number of its melody, and the bar at which it starts."""
    parts = _describe_in_parts(melodies, point, descriptors)
    values, files, starts = map(np.concatenate, zip(*parts, strict=True))
    return values, files, starts


def ranking(values: Floats, styles: Ints) -> list[tuple[int, float]]:
    """Each column's number and separability, the most separable first."""
    scores = separability(values, styles)
    return [(column, float(scores[column])) for column in best_first(scores).tolist()]


def paper_model(descriptor: str) -> str | None:
    return next((name for name, members in paper.MODELS.items() if descriptor in members), None)


def _descriptors(text: str | int) -> tuple[str, ...]:
    model = resolve_model(str(text))
    if model.top:
        raise InputError(f"model {text}: its descriptors differ by fold; name a fixed model")
    return model.descriptors


def _describe_in_parts(
    melodies: Sequence[Melody], point: Point, descriptors: Sequence[str]
) -> Iterator[tuple[Floats, Ints, Floats]]:
    first, size = 0, 0.0
    for stop, melody in enumerate(melodies, 1):
        size += (1 + melody.bars / (point.delta or melody.bars)) * len(descriptors)
        if size > _VALUES_AT_ONCE or stop in (first + _FILES_AT_ONCE, len(melodies)):
            segments = cut(Notes(melodies[first:stop]), point)
            values = describe_segments(segments, descriptors)
            yield values, segments.melody + first, segments.start_bar
            first, size = stop, 0


def _feature_rows(
    pieces: Sequence[Piece], point: Point, descriptors: tuple[str, ...]
) -> Iterator[Row]:
    melodies = [piece.melody for piece in pieces]
    for values, files, starts in _describe_in_parts(melodies, point, descriptors):
        for file, start, numbers in zip(files, starts.tolist(), values, strict=True):
            written = map(output.whole_if_possible, [start, *numbers.tolist()])
            yield pieces[file].name, pieces[file].style or None, *written
