"""The descriptors of a corpus's segments, and their ranking by separability."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from stylegrid.analysis.tables.output import COUNT, NUMBER, TEXT, Row, Table, check_output
from stylegrid.arrays import Floats, Ints, whole_if_possible
from stylegrid.corpus.corpus import LabelledPiece
from stylegrid.corpus.label_rules import label_rows
from stylegrid.corpus.reading import read_corpus, read_files
from stylegrid.descriptors import paper
from stylegrid.descriptors.separability import best_first, separability
from stylegrid.descriptors.sets import describe_in_parts, describe_melodies, resolve_descriptor_set
from stylegrid.descriptors.window import Window
from stylegrid.errors import InputError
from stylegrid.experiment.footprint import footprint
from stylegrid.experiment.grid import parse_window
from stylegrid.memory import check_fits
from stylegrid.music.piece import ReadOptions

DEFAULT_OMEGA = 16

Bars = str | float


def feature_table(
    path: Path,
    omega: Bars,
    delta: Bars | None,
    model: str | int,
    options: ReadOptions,
    streamed: bool = True,
) -> Table:
    """A row per segment. Unless it is `streamed`, all of them must fit in memory."""
    window, descriptors = parse_window(omega, delta, int), _descriptors(model)
    corpus = read_files([path], options)
    if not corpus.pieces:
        cause = corpus.facts[0]["skipped"] if len(corpus.facts) == 1 else "no readable melody"
        raise InputError(f"{path}: {cause}")
    melodies = [piece.melody for piece in corpus.pieces]
    at_once = [max(melodies, key=lambda melody: melody.bars)] if streamed else melodies
    check_fits(footprint(at_once, [window], [descriptors]), f"{path}: describing it")
    columns = {"file": TEXT, "style": TEXT} | dict.fromkeys(("start_bar", *descriptors), NUMBER)
    return Table(columns, _feature_rows(corpus.pieces, window, descriptors))


def rank_table(
    path: Path, omega: Bars, delta: Bars | None, model: str | int, options: ReadOptions
) -> Table:
    window, descriptors = parse_window(omega, delta, int), _descriptors(model)
    corpus = read_corpus(path, options)
    melodies = [piece.melody for piece in corpus.pieces]
    check_fits(footprint(melodies, [window], [descriptors], ["nn"]), f"{path}: ranking it")
    values, files, _ = describe_melodies(melodies, window, descriptors)
    styles = np.array([corpus.styles.index(piece.style) for piece in corpus.pieces])[files]
    columns = {"rank": COUNT, "descriptor": TEXT, "separability": NUMBER, "paper_model": TEXT}
    moments = []
    for number, style in enumerate(corpus.styles):
        own = values[styles == number]
        if not len(own):
            raise InputError(f"{path}: {style} has no segment of two notes or more at {window}")
        columns |= {f"mean_{style}": NUMBER, f"sd_{style}": NUMBER}
        moments += [own.mean(axis=0).tolist(), own.std(axis=0).tolist()]
    rows = [
        (place, descriptors[at], score, paper_model(descriptors[at]), *(one[at] for one in moments))
        for place, (at, score) in enumerate(ranking(values, styles), 1)
    ]
    return Table(columns, rows)


def ranking(values: Floats, styles: Ints) -> list[tuple[int, float]]:
    """Each column's number and separability, the most separable first."""
    scores = separability(values, styles)
    return [(column, float(scores[column])) for column in best_first(scores).tolist()]


def paper_model(descriptor: str) -> str | None:
    return next((name for name, members in paper.MODELS.items() if descriptor in members), None)


def _descriptors(text: str | int) -> tuple[str, ...]:
    model = resolve_descriptor_set(str(text))
    if model.top:
        raise InputError(f"model {text}: its descriptors differ by fold; name a fixed model")
    return model.descriptors


def _feature_rows(
    pieces: Sequence[LabelledPiece], window: Window, descriptors: tuple[str, ...]
) -> Iterator[Row]:
    melodies = [piece.melody for piece in pieces]
    for values, files, starts in describe_in_parts(melodies, window, descriptors):
        for file, start, numbers in zip(files, starts.tolist(), values, strict=True):
            written = map(whole_if_possible, [start, *numbers.tolist()])
            yield pieces[file].name, pieces[file].style or None, *written


def label_table_of(folder: Path, output: Path | None, **rules: str | None) -> Table:
    """A row for each piece, by the `rules` for its style, group and source, to save as `output`."""
    check_output(output, suffixes=(".csv",))
    rows = label_rows(folder, rules, output.parent if output else folder)
    return Table(dict.fromkeys(("file", *rules, "title"), TEXT), rows)
