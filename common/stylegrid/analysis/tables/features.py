"""The descriptors of a corpus's segments, and their ranking by separability."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from stylegrid.analysis.tables.output import COUNT, NUMBER, TEXT, Table, check_output
from stylegrid.arrays import Floats, Ints, batches, whole_if_possible
from stylegrid.corpus.corpus import Music
from stylegrid.corpus.label_rules import label_rows
from stylegrid.corpus.reading import read_corpus, read_files
from stylegrid.descriptors import paper
from stylegrid.descriptors.notes import Notes, note_count
from stylegrid.descriptors.registry import label_of
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.separability import best_first, separability
from stylegrid.descriptors.sets import DescriptorSet, resolve_descriptor_set
from stylegrid.descriptors.table import Columns
from stylegrid.descriptors.window import Window
from stylegrid.errors import InputError
from stylegrid.experiment.footprint import footprint
from stylegrid.experiment.grid import parse_window
from stylegrid.memory import check_fits
from stylegrid.music.making import ReadOptions
from stylegrid.music.piece import Piece

MOST_PATTERNS = 5000
_VALUES_AT_ONCE = 2_000_000

_log = logging.getLogger(__name__)

type Bars = str | float


def feature_table(
    path: Music,
    omega: Bars,
    delta: Bars | None,
    model: str | int,
    options: ReadOptions,
    streamed: bool = True,
) -> Table:
    """A row per segment. Unless it is `streamed`, all must fit in memory."""
    window, chosen = parse_window(omega, delta, int), _fixed_model(model, options)
    corpus = read_files([path], options)
    if not corpus.pieces:
        cause = corpus.facts[0]["skipped"] if len(corpus.facts) == 1 else "no readable melody"
        raise InputError(f"{path}: {cause}")
    pieces = corpus.pieces
    at_once = [max(pieces, key=lambda one: one.bars)] if streamed and not chosen.counted else pieces
    check_fits(footprint(at_once, [window], [chosen]), f"{path}: describing it")
    # Groups that copies have joined go by one name.
    names = {one.group: one.info["group"] for one in reversed(pieces) if one.info["group"]}
    labels = ["file", "style"]
    if names or any(one.source for one in pieces):
        labels += ["group", "source"]
    elif any(one.group != one.name for one in pieces):
        labels += ["group"]
    cells = [
        (one.name, one.style or None, names.get(one.group, one.group), one.source)[: len(labels)]
        for one in pieces
    ]
    descriptors, parts = _columns(pieces, window, chosen, plain=True)
    if not streamed:
        _check_table_fits(pieces, window, len(descriptors), f"{path}: its table")
    rows = (
        (*cells[file], *map(whole_if_possible, [start, *numbers.tolist()]))
        for values, files, starts in parts
        for file, start, numbers in zip(files, starts.tolist(), values, strict=True)
    )
    return Table(
        dict.fromkeys(labels, TEXT) | dict.fromkeys(("start_bar", *descriptors), NUMBER), rows
    )


def rank_table(
    path: Music, omega: Bars, delta: Bars | None, model: str | int, options: ReadOptions
) -> Table:
    window, chosen = parse_window(omega, delta, int), _fixed_model(model, options)
    corpus = read_corpus(path, options)
    pieces = corpus.pieces
    check_fits(footprint(pieces, [window], [chosen]), f"{path}: ranking it")
    descriptors, parts = _columns(pieces, window, chosen, plain=False)
    _check_table_fits(pieces, window, len(descriptors), f"{path}: ranking it")
    values, files, _ = map(np.concatenate, zip(*parts, strict=True))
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


def _fixed_model(text: str | int, options: ReadOptions) -> DescriptorSet:
    model = resolve_descriptor_set(str(text))
    if model.top:
        raise InputError(f"model {text}: its descriptors differ by fold; name a fixed model")
    model.check_parts(options.parts)
    return model


def _columns(
    pieces: Sequence[Piece], window: Window, model: DescriptorSet, plain: bool
) -> tuple[Sequence[str], Iterator[tuple[Floats, Ints, Floats]]]:
    """The columns' names, and for some segments at a time their values, pieces and first bars."""
    if not model.counted:
        return model.descriptors, _in_batches(pieces, window, model)
    segments = cut(Notes(pieces), window)
    table = model.describe(segments, plain)
    columns = Columns((*table.keys, *table.commonest(MOST_PATTERNS).tolist()))
    if columns.size < table.columns.size:
        _log.info(
            f"Of {len(table.codes):,} patterns, these are the {MOST_PATTERNS:,} in most segments."
        )
    blocks = np.array_split(np.arange(len(segments)), 1 + len(segments) // 500)
    return [*map(label_of, columns.keys)], (
        (table.take(rows).select(columns).dense, segments.piece[rows], segments.start_bar[rows])
        for rows in blocks
    )


def _in_batches(
    pieces: Sequence[Piece], window: Window, model: DescriptorSet
) -> Iterator[tuple[Floats, Ints, Floats]]:
    # Describing a note takes about as much memory as ten values.
    sizes = window.counts(np.array([piece.bars for piece in pieces])) * len(model.descriptors)
    sizes += [10 * note_count([one]) for one in pieces]
    for some in batches(sizes, _VALUES_AT_ONCE):
        segments = cut(Notes(pieces[some]), window)
        yield model.describe(segments).dense, segments.piece + some.start, segments.start_bar


def _check_table_fits(pieces: Sequence[Piece], window: Window, columns: int, what: str) -> None:
    check_fits(24 * columns * window.counts(np.array([one.bars for one in pieces])).sum(), what)


def label_table_of(folder: Path, output: Path | None, **rules: str | None) -> Table:
    """A row for each piece, by the `rules` for its style, group and source, to save as `output`."""
    check_output(output, suffixes=(".csv",))
    rows = label_rows(folder, rules, output.parent if output else folder)
    return Table(dict.fromkeys(("file", *rules, "title"), TEXT), rows, is_for_editing=True)
