"""The descriptors of a corpus's segments, and their ranking by separability."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from stylegrid.analysis.tables.output import COUNT, NUMBER, TEXT, Table, check_output
from stylegrid.arrays import Floats, Ints, whole_if_possible
from stylegrid.corpus.label_rules import label_rows
from stylegrid.corpus.reading import read_corpus, read_files
from stylegrid.descriptors import paper
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.pattern_table import count_patterns
from stylegrid.descriptors.patterns import pattern_name
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.separability import best_first, separability
from stylegrid.descriptors.sets import (
    DescriptorSet,
    describe_in_parts,
    describe_segments,
    resolve_descriptor_set,
)
from stylegrid.descriptors.window import Window
from stylegrid.errors import InputError
from stylegrid.experiment.footprint import count_segments, footprint
from stylegrid.experiment.grid import parse_window
from stylegrid.memory import check_fits
from stylegrid.music.melody import Melody
from stylegrid.music.piece import ReadOptions

MOST_PATTERNS = 5000

_log = logging.getLogger(__name__)

Bars = str | float


def feature_table(
    path: Path,
    omega: Bars,
    delta: Bars | None,
    model: str | int,
    options: ReadOptions,
    streamed: bool = True,
) -> tuple[Table, dict[str, str]]:
    """A row per segment, and each file's group. Unless it is `streamed`, all must fit in memory."""
    window, chosen = parse_window(omega, delta, int), _fixed_model(model, options)
    corpus = read_files([path], options)
    if not corpus.pieces:
        cause = corpus.facts[0]["skipped"] if len(corpus.facts) == 1 else "no readable melody"
        raise InputError(f"{path}: {cause}")
    pieces, melodies = corpus.pieces, [piece.melody for piece in corpus.pieces]
    at_once = (
        [max(melodies, key=lambda one: one.bars)] if streamed and not chosen.patterns else melodies
    )
    check_fits(footprint(at_once, [window], [chosen]), f"{path}: describing it")
    named = {row["file"]: row["group"] for row in corpus.facts}
    # Groups that copies have joined go by one name.
    names = {piece.group: named[piece.name] for piece in reversed(pieces) if named[piece.name]}
    groups = {piece.name: names.get(piece.group) or piece.group for piece in pieces}
    labels = ("file", "style", "group", "source")[
        : 4 if names or any(one.source for one in pieces) else 2
    ]
    cells = [
        (one.name, one.style or None, groups[one.name], one.source)[: len(labels)] for one in pieces
    ]
    descriptors, parts = _columns(melodies, window, chosen, plain=True)
    if not streamed:
        check_fits(
            int(24 * len(descriptors) * count_segments(melodies, [window])), f"{path}: its table"
        )
    rows = (
        (*cells[file], *map(whole_if_possible, [start, *numbers.tolist()]))
        for values, files, starts in parts
        for file, start, numbers in zip(files, starts.tolist(), values, strict=True)
    )
    return Table(
        dict.fromkeys(labels, TEXT) | dict.fromkeys(("start_bar", *descriptors), NUMBER), rows
    ), groups


def rank_table(
    path: Path, omega: Bars, delta: Bars | None, model: str | int, options: ReadOptions
) -> Table:
    window, chosen = parse_window(omega, delta, int), _fixed_model(model, options)
    corpus = read_corpus(path, options)
    melodies = [piece.melody for piece in corpus.pieces]
    check_fits(footprint(melodies, [window], [chosen], ["nn"]), f"{path}: ranking it")
    descriptors, parts = _columns(melodies, window, chosen, plain=False)
    check_fits(
        int(24 * len(descriptors) * count_segments(melodies, [window])), f"{path}: ranking it"
    )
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
    melodies: Sequence[Melody], window: Window, model: DescriptorSet, plain: bool
) -> tuple[Sequence[str], Iterator[tuple[Floats, Ints, Floats]]]:
    """The columns' names, and `describe_in_parts` with the commonest patterns too."""
    if not model.patterns:
        return model.descriptors, describe_in_parts(melodies, window, model.descriptors)
    segments = cut(Notes(melodies), window)
    table, values = (
        count_patterns(segments, model.patterns, plain),
        describe_segments(segments, model.descriptors),
    )
    common = table.commonest(np.arange(len(segments)), MOST_PATTERNS)
    if len(common) < len(table.codes):
        _log.info(
            f"Of {len(table.codes):,} patterns, these are the {len(common):,} in most segments."
        )
    blocks = (slice(first, first + 500) for first in range(0, max(len(segments), 1), 500))
    return [*model.descriptors, *map(pattern_name, table.codes[common].tolist())], (
        (
            np.hstack([values[rows], table.matrix[rows][:, common].toarray()]),
            segments.melody[rows],
            segments.start_bar[rows],
        )
        for rows in blocks
    )


def label_table_of(folder: Path, output: Path | None, **rules: str | None) -> Table:
    """A row for each piece, by the `rules` for its style, group and source, to save as `output`."""
    check_output(output, suffixes=(".csv",))
    rows = label_rows(folder, rules, output.parent if output else folder)
    return Table(dict.fromkeys(("file", *rules, "title"), TEXT), rows, is_for_editing=True)
